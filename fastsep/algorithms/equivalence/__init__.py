"""Markov equivalence: CPDAGs, MPDAGs and PAGs, their members, and comparing two graphs."""
