"""The SQLite database: its schema, and all SQL on games and tournaments."""
