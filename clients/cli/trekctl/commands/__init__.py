"""A module for each command group. They parse, call and print."""
