"""A bot on disk: its spec, bot.toml, source, build, bundle and sandbox."""
