"""Building a snapshot, and the indexes that answer many separations without a traversal."""
