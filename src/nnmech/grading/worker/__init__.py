"""The program of the student's process. It imports nothing of the checks.

Of `grading.sandbox`, that process also runs `audit_hook`, `endings`, `limits` and
`wire`, and `confinement` where it is forked (on Linux). It never runs `launching`.
"""
