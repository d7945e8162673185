"""The law of a coupled system, from records of its motion."""
