"""Tests of conditional independence, which all have the interface of `base.py`."""
