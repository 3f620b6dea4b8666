"""Users' input as checked, weighted rows, and the ways to sample and divide them."""
