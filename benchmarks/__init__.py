"""Benchmarks of fastsep beside other tools. Run `python -m benchmarks --help`."""
