"""What a reader needs to work on their own computer: the wheel and the starters."""
