"""What a colleague reads: the HTML report and its figures."""
