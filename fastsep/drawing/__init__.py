"""Pictures: what a query finds, the part of the graph that shows it, DOT, and Graphviz."""
