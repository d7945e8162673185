"""Puts an editor, and a Python to check with, into the book's web pages."""
