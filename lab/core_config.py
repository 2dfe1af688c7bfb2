"""A core's configuration: the `[core]` table of a TOML file, and the options that override it."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..hdl.board.boards import find_board
from ..hdl.core.shape import MAX_INTEGRATOR_BITS, CoreShape
from ..hdl.core.values import rule_values
from ..sw_model.errors import InputError, checked, located
from ..sw_model.rules import Record
from ..sw_model.trace import TraceRecord
from .config import load_synapse
from .toml_files import read_toml

_TRACE_LANES = 4


def load_core(
    config: str | Path | None = None,
    *,
    board: str | CoreShape | None = None,
    synapse: Mapping[str, Any] | None = None,
    **sizes: Any,
) -> tuple[CoreShape, Record]:
    """The shape, and a rule that it holds. `sizes` beat the file's `[core]`, which beats the `board`'s, or a shape's.

    If there is a `[synapse]` table, or `synapse` has keywords of `load_synapse`, then widths that are not given are
    what that rule needs. Otherwise the rule is the default one, at the core's width.
    """
    base = find_board(board).core if isinstance(board, str) else board or CoreShape()
    names = [each.name for each in fields(CoreShape) if each.name != "rule"]
    options = {key: value for key, value in (synapse or {}).items() if value is not None}
    record, document = load_synapse(config, **options), {}
    given = {key: value for key, value in checked(sizes, names).items() if value is not None}
    if config is not None:
        with located(f"{config}: [core]"):
            document = read_toml(Path(config))
            if others := document.keys() & {"short_term", "neuron"}:
                raise InputError(f"a core cannot hold the file's [{min(others)}]; `hebbit verilog` writes it alone")
            given = checked(document.get("core", {}), names) | given

    if isinstance(record, TraceRecord):  # a lane then takes several multipliers
        base = replace(base, lanes=min(base.lanes, _TRACE_LANES), rule=record)
    if isinstance(neurons := given.get("neurons"), int) and 0 < neurons < base.lanes:
        given.setdefault("lanes", neurons)
    if base.rule:
        return replace(base, **given), record

    halves = record.halves.values()
    needed: dict[str, Any] = {"window_bits": max(base.window_bits, *(half.window.bit_length() for half in halves))}
    if has_rule := "synapse" in document or options.keys() - {"tick_ms", "rate_hz"}:
        needed["integrator_bits"] = max(half.bits for half in halves)
        if needed["integrator_bits"] > MAX_INTEGRATOR_BITS:
            raise InputError(
                f"the rule's integrators have {needed['integrator_bits']} bits, and a core's at most "
                f"{MAX_INTEGRATOR_BITS}; set the synapse's integrator_bits"
            )
    shape = replace(base, **needed | given)
    if not has_rule:
        record = load_synapse(config, **options, integrator_bits=shape.integrator_bits)
    with located("the synapse"):
        rule_values(shape, record)
    return shape, record
