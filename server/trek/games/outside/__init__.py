"""Games that do not come with trekctl. docs/writing-a-game.md is the guide."""
