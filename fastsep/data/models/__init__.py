"""Models whose parameters are known, for exact answers and for simulation."""
