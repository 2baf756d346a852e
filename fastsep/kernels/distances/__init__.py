"""Grading the claims of one graph in another. It works on the edges as drawn, by position."""
