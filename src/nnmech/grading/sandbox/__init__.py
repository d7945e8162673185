"""Starts a worker process, confines it, and carries messages to and from it."""
