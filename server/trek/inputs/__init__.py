"""What users type and save: names, commands, and text, TOML and CSV files."""
