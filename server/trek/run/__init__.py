"""Plays many games on this machine or a cluster: `play`, `duel` and a tournament's games."""
