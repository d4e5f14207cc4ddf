"""The engine behind trekctl. Internal: programs use `trekbot`, `trek.v1` or the command line."""
