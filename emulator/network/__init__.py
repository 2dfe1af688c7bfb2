"""Networks of integer neurons and synapses, and the native engine that runs them. Start at `Network`."""

from ...sw_model.binary import BinaryRule, Half
from ...sw_model.conductance import Conductance
from ...sw_model.history import SpikeHistory
from ...sw_model.short_term import ShortTerm
from ...sw_model.trace import Consolidation, Trace, TraceRule, Window
from ..spikes import Spikes
from .network import Network

__all__ = [
    "BinaryRule",
    "Conductance",
    "Consolidation",
    "Half",
    "Network",
    "ShortTerm",
    "SpikeHistory",
    "Spikes",
    "Trace",
    "TraceRule",
    "Window",
]
