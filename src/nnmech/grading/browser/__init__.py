"""Checks and runs answers in a web page, where Python has no processes or threads."""
