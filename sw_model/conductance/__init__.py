"""The conductance-based adaptive neuron."""

from .neuron import RECEPTORS, Conductance
from .record import ConductanceRecord, quantise

__all__ = ["RECEPTORS", "Conductance", "ConductanceRecord", "quantise"]
