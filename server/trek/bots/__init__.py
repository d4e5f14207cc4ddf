"""The house bots. They see only what any bot is sent."""
