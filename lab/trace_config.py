"""A `[synapse]` table as a trace rule: a preset, or the user's own."""

import inspect
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..sw_model.errors import InputError, checked, located
from ..sw_model.trace import Consolidation, Trace, TraceRule, Window, presets
from .measurements import read_points

TRACE_RULES = ("pair", "triplet", "orchestrated", "inhibitory", "learning-equation", "owl", "owl-map", "trace")
_OWN = ("pre", "post", "population", "on_pre", "on_post", "constants")


def trace_rule(name: str, table: dict[str, Any], folder: Path) -> TraceRule:
    known = [each.name for each in fields(TraceRule) if name == "trace" or each.name not in _OWN]
    if name != "trace":
        known += [
            key for key in inspect.signature(getattr(presets, name.replace("-", "_"))).parameters if key != "options"
        ]
        known += list(next(iter(presets.TRIPLET_SETS.values()))) if name == "triplet" else []
    checked(table, known)
    if isinstance(slow := table.get("consolidation"), dict):
        with located("consolidation"):
            table = table | {
                "consolidation": Consolidation(**checked(slow, [each.name for each in fields(Consolidation)]))
            }
    if name != "trace":
        return getattr(presets, name.replace("-", "_"))(**table)
    groups: dict[str, Any] = {
        group: {key: _trace(f"{group}.{key}", value, folder) for key, value in table[group].items()}
        for group in _OWN[:3]
        if isinstance(table.get(group), dict)
    }
    return TraceRule(**table | groups)


def _trace(place: str, value: Any, folder: Path) -> Any:
    with located(place):
        if not isinstance(value, dict):
            return Trace(value)
        checked(value, ["tau_ms", "interaction", "jump", "start", "fed_by", "window"])
        if list(value) == ["window"]:
            return Window(
                read_points(folder / value["window"]) if isinstance(value["window"], str) else value["window"]
            )
        if "window" in value or "tau_ms" not in value:
            raise InputError("give either a tau_ms, or a window alone")
        return Trace(**value)
