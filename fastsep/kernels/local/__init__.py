"""One query at a time, at a cost that follows the part of the graph that decides it."""
