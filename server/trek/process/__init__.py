"""Starting programs, limiting them, and ending all that they started."""
