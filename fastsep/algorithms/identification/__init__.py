"""Identification: from an effect to the simplest formula that applies, or to a hedge."""

from fastsep.algorithms.identification.methods import identify

__all__ = ["identify"]
