"""The version that the server reports, and that ties a resume token to the order of a listing."""

from importlib.metadata import version

VERSION = version("fastsep")
