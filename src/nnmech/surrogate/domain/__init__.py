"""What refuses: the inputs for which the training data can vouch."""
