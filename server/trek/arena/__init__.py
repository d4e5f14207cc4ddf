"""The arena: entrants, remote and submitted bots, the ladder, and its gRPC services."""
