"""JSON over HTTP, for the same handlers as gRPC. It needs the extra `web`."""
