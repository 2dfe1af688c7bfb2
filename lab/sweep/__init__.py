"""A command over a grid of parameters, as one table."""
