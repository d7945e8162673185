"""The program of the student's process. It imports nothing of the checks."""
