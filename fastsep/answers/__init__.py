"""Answers that are more than sets: formulas and distances."""
