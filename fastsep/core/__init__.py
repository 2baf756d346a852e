"""What all parts share: errors, names, node sets and a graph's arrays."""
