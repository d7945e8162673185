"""Sphinx extensions that help a reader to look things up."""
