"""A trace that another feeds, as the difference of two that spikes feed. So the gateware needs nothing new.

With the rates a of the feeder and b of its own, a spike's share in it is b / (a - b) × (exp(-b t) - exp(-a t)). Where a
and b are alike, or the same, the two rates are moved apart about their mean. That changes the shape by under 0.05% of
its peak, and costs 5 of the traces' bits.
"""

import re
from dataclasses import replace
from fractions import Fraction

from .rule import SIDES, Trace, TraceRule

_APART = Fraction(1, 48)
FED_TRACE_BITS = 21


def unfed(rule: TraceRule) -> TraceRule:
    """The same rule, with no trace that is fed."""
    groups, constants, meanings = {side: dict(getattr(rule, side)) for side in SIDES}, dict(rule.constants), {}
    for traces in groups.values():
        for name, trace in list(traces.items()):
            if feeder := getattr(trace, "fed_by", None):
                own, other = 1 / trace.tau_ms, 1 / traces[feeder].tau_ms
                mean = (own + other) / 2
                half = max(abs(own - other) / 2, mean * _APART)
                slow, fast, gain = (_fresh(f"{name}_{end}", rule) for end in ("slow", "fast", "gain"))
                del traces[name]
                traces[slow], traces[fast] = Trace(1 / (mean - half)), Trace(1 / (mean + half))
                constants[gain] = traces[feeder].jump * own / (2 * half)
                meanings[name] = f"({gain}*({slow}-{fast}))"
    if not meanings:
        return rule
    changes = {
        key: re.sub(r"(?<![\w.])[A-Za-z]\w*", lambda found: meanings.get(found[0], found[0]), getattr(rule, key))
        for key in ("on_pre", "on_post")
    }
    return replace(rule, **groups, **changes, constants=constants, trace_bits=rule.trace_bits or FED_TRACE_BITS)  # type: ignore[arg-type]


def _fresh(name: str, rule: TraceRule) -> str:
    return _fresh(f"{name}_", rule) if name in rule.traces or name in rule.constants else name
