"""The referee, the hash chain and replay. Nothing here has I/O or a clock."""
