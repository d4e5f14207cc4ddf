"""Generated from proto/trek/v1 by `make generate`."""
