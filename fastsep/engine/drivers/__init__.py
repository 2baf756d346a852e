"""The Python around kernels whose answer is not one verdict or set a row. Each takes a `Job`."""
