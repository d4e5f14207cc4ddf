"""Tournaments: the file, the formats and the runner."""
