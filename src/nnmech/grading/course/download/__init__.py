"""From a folder or a course site's zip to students, each with the files that count."""
