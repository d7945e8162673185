"""A formula from a table."""
