"""The fastsep gRPC server."""
