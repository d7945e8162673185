"""What chooses a model and fits it."""
