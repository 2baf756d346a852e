"""The fastsep gRPC server."""

from importlib.metadata import version

VERSION = version("fastsep")
