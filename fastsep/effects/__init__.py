"""All the effects of a graph: as a table, and what an edit does to them."""
