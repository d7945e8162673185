# The stored checks are data, not tests.
collect_ignore = ["stored"]
