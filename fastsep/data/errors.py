"""The exceptions that only data can cause."""

import fastsep as fs


class InvalidData(fs.InvalidQuery):
    """The data, or the numbers of a model, cannot be used as they were given."""


class NotEstimable(fs.UnsupportedQuery):
    """The graph or the data do not support a number. The message says what stands in the way."""
