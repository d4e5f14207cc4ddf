"""Finds out what is wrong with one bot: `check` and `debug`."""
