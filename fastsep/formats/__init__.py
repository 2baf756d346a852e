"""Graph files. Each format is a module, which is loaded when a file needs it."""

from fastsep.formats.files import parse, read, write

__all__ = ["parse", "read", "write"]
