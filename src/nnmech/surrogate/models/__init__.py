"""What predicts: the parts of a fitted model, as its file holds them."""
