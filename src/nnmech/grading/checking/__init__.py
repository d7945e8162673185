"""Runs an exercise's checks with pytest. No student's code runs in this process."""
