"""Graph files. Each format is a module, which is loaded when a file needs it."""
