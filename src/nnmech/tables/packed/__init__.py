"""Millions of cells in one array of bytes, so that no rule needs to visit each."""
