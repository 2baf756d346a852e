"""Latent nodes: the latent projection, and maximal ancestral graphs."""
