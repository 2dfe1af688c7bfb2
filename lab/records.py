"""What commands need to know of any block's record."""

from dataclasses import asdict
from typing import Any

from ..sw_model.binary import BinaryRecord, BinaryRule
from ..sw_model.errors import InputError
from ..sw_model.rules import Block
from ..sw_model.trace import TraceRecord

NUMBER_KEYS = ["window_ms", "threshold", "leak_per_s"]
RULE_KEYS = ["weight", "integrator_bits"]


def binary_only(record: Block, what: str) -> BinaryRecord:
    if not isinstance(record, BinaryRecord):
        kind = "a trace rule" if isinstance(record, TraceRecord) else "another block"
        raise InputError(f"{what} is for the binary rule, and this is {kind}")
    return record


def describe(record: Block) -> dict[str, Any]:
    """The parameters as a result's record has them."""
    if not isinstance(record, BinaryRecord):
        rows = {name: {"asked": asked, "achieved": achieved} for name, asked, achieved, _ in record.comparison()}
        integers = {"integers": record.integers()} if isinstance(record, TraceRecord) else {}
        return {"tick_ms": record.tick_ms, "values": rows} | integers

    def plain(rule: BinaryRule) -> dict[str, Any]:
        halves = {name: {key: getattr(half, key) for key in NUMBER_KEYS} for name, half in rule.halves.items()}
        return halves | {key: getattr(rule, key) for key in RULE_KEYS}

    return {
        "tick_ms": record.tick_ms,
        "asked": plain(record.asked),
        "achieved": plain(record.achieved),
        "integers": {direction: asdict(half) for direction, half in record.halves.items()},
    }
