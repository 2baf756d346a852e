"""The immutable `Graph`, its kinds, and the ways to build one. Nothing here needs compiled code."""
