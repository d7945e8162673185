"""What is added to the name of a file to tell it from an earlier one of that name."""

#: Canvas numbers the first few uploads, and gives the later ones a UUID.
BY_CANVAS = r"-(?:\d\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
BY_A_BROWSER = r" ?\(\d+\)"
