"""The viewer: pages read from a database, which it never changes and which need not exist yet."""
