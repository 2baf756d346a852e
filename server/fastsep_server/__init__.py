"""The fastsep gRPC server. Every command imports its `settings`, so this file imports nothing."""
