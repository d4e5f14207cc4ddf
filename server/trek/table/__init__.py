"""Plays one game on the clock, through the interface of a seat."""
