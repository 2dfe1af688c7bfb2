"""The blocks that a configuration file describes: `[synapse]`, `[short_term]` and `[neuron]`."""

import inspect
from pathlib import Path
from typing import Any

from ..sw_model import conductance, history, short_term
from ..sw_model.errors import InputError, checked, choice, located
from ..sw_model.quantities import Number, positive, show
from ..sw_model.rules import Block
from .config import BLOCKS, load_synapse, read_block, read_configuration

_NEURONS = {"spike-history": history.SpikeHistory, "conductance": conductance.Conductance}


def short_term_rule(table: object) -> short_term.ShortTerm:
    """From a table, or from a preset's name."""
    if isinstance(table, str):
        return short_term.ShortTerm(table)
    return short_term.ShortTerm(**checked(table, inspect.signature(short_term.ShortTerm).parameters))


def neuron_model(table: object) -> Any:
    """From a table, whose `model` says which kind it is."""
    if not isinstance(table, dict) or "model" not in table:
        raise InputError(f"say which neuron it is, with model = {' or '.join(map(repr, _NEURONS))}")
    name = choice("model", table["model"], _NEURONS)
    keys = checked(table, ["model", *inspect.signature(_NEURONS[name]).parameters])
    return _NEURONS[name](**{key: value for key, value in keys.items() if key != "model"})


def load_neuron(config: str | Path) -> Any:
    """The neurons of a file's `[neuron]` table, in physical units."""
    with located(config):
        table, _ = read_block(config, "neuron")
        with located("[neuron]"):
            return neuron_model(table)


def load_block(config: str | Path, name: str, *, tick_ms: Number | None = None) -> Block:
    """The record of a file's `[short_term]` or `[neuron]` table. `tick_ms` overrides the file's."""
    with located(config):
        table, stated = read_block(config, name)
        tick = stated if tick_ms is None else tick_ms
        with located(f"[{name}]"):
            if name == "short_term":
                return short_term.quantise(short_term_rule(table), tick_ms=0.1 if tick is None else tick)
            neuron = neuron_model(table)
            if isinstance(neuron, conductance.Conductance):
                return conductance.quantise(neuron, tick_ms=0.1 if tick is None else tick)
            if tick is not None and positive(tick, "tick_ms") != neuron.bin_ms:
                raise InputError(
                    f"its gateware takes a bin of {show(neuron.bin_ms)} ms in each tick; leave tick_ms out"
                )
            return history.quantise(neuron)


def block_names(config: str | Path | None) -> list[str]:
    """Those that the file has. One with none of them means the default synapse."""
    with located(config):
        document = read_configuration(Path(config)) if config else {}
    return [name for name in BLOCKS if name in document] or ["synapse"]


def load_blocks(config: str | Path | None, **synapse: Any) -> list[Block]:
    """The record of each. The keywords are those of `load_synapse`."""
    names = block_names(config)
    if "synapse" not in names and (foreign := [key for key, value in synapse.items() if value and key != "tick_ms"]):
        raise InputError(f"the option for {foreign[0]} is for a synapse, and {config} has none")
    return [
        load_synapse(config, **synapse)
        if name == "synapse"
        else load_block(str(config), name, tick_ms=synapse.get("tick_ms"))
        for name in names
    ]
