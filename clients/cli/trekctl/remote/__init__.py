"""The client side of an arena. Only `login` may be imported without importing gRPC."""
