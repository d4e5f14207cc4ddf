"""Calls an arena. Only `login` may be imported without importing gRPC."""
