"""The interface of a game, the registry, and a folder for each game."""
