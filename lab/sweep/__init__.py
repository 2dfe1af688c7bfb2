"""A command over a grid of parameters, as one table."""

from .sweep import Sweep, sweep

__all__ = ["Sweep", "sweep"]
