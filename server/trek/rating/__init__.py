"""Pure statistics over results. docs/ratings.md gives the methods."""
