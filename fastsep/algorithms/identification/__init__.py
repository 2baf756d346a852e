"""Identification: from an effect to the simplest formula that applies, or to a hedge."""
