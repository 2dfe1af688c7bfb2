"""The trace synapse: a multi-bit weight, and a rule that is data. `steps` has its arithmetic."""

from .quantise import quantise
from .record import TraceRecord
from .rule import Consolidation, Trace, TraceRule, Window

__all__ = ["Consolidation", "Trace", "TraceRecord", "TraceRule", "Window", "quantise"]
