# I ran out of time.
