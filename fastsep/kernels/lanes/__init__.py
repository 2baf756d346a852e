"""Hundreds of queries at a time: each node has a word for each set, with one bit a query."""
