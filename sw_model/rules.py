"""Either kind of synapse."""

from . import binary, trace
from .quantities import Number

Rule = binary.BinaryRule | trace.TraceRule
Record = binary.BinaryRecord | trace.TraceRecord


def quantise(rule: Rule, *, tick_ms: Number = 0.1) -> Record:
    if isinstance(rule, trace.TraceRule):
        return trace.quantise(rule, tick_ms=tick_ms)
    return binary.quantise(rule, tick_ms=tick_ms)
