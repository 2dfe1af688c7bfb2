"""The points' JSON documents as one tidy table."""

from collections.abc import Iterator
from contextlib import suppress
from math import isfinite
from typing import Any

from .point import Outcome

Row = dict[str, Any]
_LONGEST_LIST = 2  # an interval


def tidy(points: list[dict[str, str]], outcomes: list[Outcome]) -> list[Row]:
    """A row for each point, or for each of its own rows, checks or synapses. Every row has every column."""
    fronts = [
        {name: _value(text) for name, text in values.items()} | {"status": each["status"], "failure": each["failure"]}
        for values, each in zip(points, outcomes, strict=True)
    ]
    pairs = [
        (front, row) for front, each in zip(fronts, outcomes, strict=True) for row in _rows(each["document"] or {})
    ]
    clashes = {name for front, row in pairs for name in front.keys() & row if front[name] != row[name]}
    rows = [
        front | {f"result.{name}" if name in clashes else name: value for name, value in row.items()}
        for front, row in pairs
    ]
    empty = dict.fromkeys(name for row in rows for name in row)
    return [empty | row for row in rows]


def _rows(document: dict[str, Any]) -> list[Row]:
    listed = [key for key in ("rows", "checks") if isinstance(document.get(key), list)]
    parts = [part for key in listed for part in document[key]] or [{}]
    left_out = {*listed, "configuration", "ids", "notes", "rates", "pre_ids", "post_ids", "weights"}
    if "tick_ms" in document.get("parameters", {}):  # the synapse that was asked for, and no result
        left_out.add("parameters")
    if "pre_ids" in document:
        parts = [
            {"pre_id": pre, "post_id": post, "final_weight": weight}
            for pre, weights in zip(document["pre_ids"], document["weights"], strict=True)
            for post, weight in zip(document["post_ids"], weights, strict=True)
        ] or [{}]
    shared = dict(_cells({key: value for key, value in document.items() if key not in left_out}))
    own = [dict(_cells(part)) for part in parts]
    return [row | {name: value for name, value in shared.items() if name not in row} for row in own]


def _cells(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = dict(enumerate(value)) if len(value) <= _LONGEST_LIST else {}
    if not isinstance(value, dict):
        yield name, value
        return
    for key, each in value.items():
        yield from _cells(each, f"{name}.{key}" if name else key)


def _value(text: str) -> Any:
    for kind in int, float:
        with suppress(ValueError, OverflowError):
            if isfinite(number := kind(text)):
                return number
    return {"true": True, "false": False}.get(text, text)
