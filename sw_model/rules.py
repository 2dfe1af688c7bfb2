"""Either kind of synapse, and any block that has a gateware form."""

from . import binary, conductance, history, short_term, trace
from .quantities import Number

Rule = binary.BinaryRule | trace.TraceRule
Record = binary.BinaryRecord | trace.TraceRecord
Block = Record | short_term.ShortTermRecord | history.HistoryRecord | conductance.ConductanceRecord


def quantise(rule: Rule, *, tick_ms: Number = 0.1) -> Record:
    if isinstance(rule, trace.TraceRule):
        return trace.quantise(rule, tick_ms=tick_ms)
    return binary.quantise(rule, tick_ms=tick_ms)
