"""Matplotlib figures of results. Each function returns a `Figure` and touches no global state."""
