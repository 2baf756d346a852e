"""The client, and the wire codec that it shares with the server."""
