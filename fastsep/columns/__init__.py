"""Users' columns of names, from lists, numpy, pandas or Arrow, to positions and back."""
