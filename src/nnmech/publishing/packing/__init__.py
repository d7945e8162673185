"""What the wheel and the page's Python are both made of."""
