"""The synapse's configuration: a TOML file, and the options that override it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..sw_model.binary import BinaryRule, Exponential, Formula, Half, Tabulated
from ..sw_model.binary.rule import DIRECTIONS
from ..sw_model.binary.shapes import Shape
from ..sw_model.errors import InputError, checked, choice, located, unknown
from ..sw_model.quantities import Number, non_negative, positive
from ..sw_model.rules import Rule, quantise
from .measurements import read_points
from .records import NUMBER_KEYS, RULE_KEYS
from .toml_files import read_toml
from .trace_config import TRACE_RULES, trace_rule

BLOCKS = ("synapse", "short_term", "neuron")
_SHAPE_KEYS = ["decay", "tau_ms"]
_HALF_KEYS = NUMBER_KEYS + _SHAPE_KEYS
_TRACE_OPTIONS = {"weight_bits", "trace_bits"}


def read_configuration(path: Path) -> dict[str, Any]:
    document = read_toml(path)
    if misplaced := set(document) & {"rule", *_HALF_KEYS, *RULE_KEYS}:
        raise InputError(f"{min(misplaced)} belongs under [synapse]")
    positive(document.get("tick_ms", 1), "tick_ms")
    return checked(document, ["tick_ms", *BLOCKS, "core"])


def read_block(path: str | Path, name: str) -> tuple[Any, Any]:
    """That table, and the file's `tick_ms` if it has one."""
    if name not in (document := read_configuration(Path(path))):
        raise InputError(f"it has no [{name}] table")
    return document[name], document.get("tick_ms")


def synapse_rule(table: object, overrides: Mapping[str, Any], folder: Path) -> Rule:
    """The rule of a `[synapse]` table. `overrides` beat both it and its `ltp` and `ltd` tables.

    A file that it names is looked for in `folder`.
    """
    if isinstance(table, dict):
        default = "trace" if table.keys() & {"on_pre", "on_post"} else "binary"
        name = choice("rule", table.get("rule", default), ["binary", *TRACE_RULES])
        if "tick_ms" in table:
            raise InputError("tick_ms belongs at the top of the file")
        if name != "binary":
            if foreign := overrides.keys() - {"weight", *_TRACE_OPTIONS}:
                raise InputError(f"the option for {min(foreign)} is for the binary rule, and this is a {name} rule")
            return trace_rule(
                name, {key: value for key, value in table.items() if key != "rule"} | dict(overrides), folder
            )
        if foreign := overrides.keys() & _TRACE_OPTIONS:
            raise InputError(f"the option for {min(foreign)} is for trace rules; the binary rule has integrator_bits")
        if terms := set(table) & {"alpha", "beta", "leak_per_pairing"}:
            raise InputError(f"{min(terms)} holds at one rate only, so it is an option; here, give leak_per_s")
    synapse = checked(table, ["rule", *_HALF_KEYS, *RULE_KEYS, *DIRECTIONS])

    def among(keys: list[str], values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: values[key] for key in keys if key in values}

    def half(*layers: Mapping[str, Any]) -> Half:
        """Later layers win. A decay and its time constant come from one layer."""
        shape = next((found for layer in reversed(layers) if (found := among(_SHAPE_KEYS, layer))), {})
        numbers = {key: value for layer in layers for key, value in among(NUMBER_KEYS, layer).items()}
        return Half(**numbers, shape=_shape(folder, **shape))

    half(among(NUMBER_KEYS, synapse))  # first alone, so that a bad value is not put down to a direction
    halves = []
    for direction in DIRECTIONS:
        with located(direction):
            halves.append(half(synapse, checked(synapse.get(direction, {}), _HALF_KEYS), overrides))
    return BinaryRule(*halves, **among(RULE_KEYS, synapse | dict(overrides)))


def _shape(folder: Path, decay: object = None, tau_ms: Number | None = None) -> Shape | None:
    name = decay.lower() if isinstance(decay, str) else decay
    if tau_ms is not None:
        if name not in (None, "exponential"):
            raise InputError('tau_ms goes only with decay = "exponential"')
        return Exponential(tau_ms)
    if name == "exponential":
        raise InputError('decay = "exponential" needs its time constant, tau_ms')
    if isinstance(decay, list):
        return Tabulated(decay)
    if isinstance(decay, str) and "." in decay:
        points = read_points(folder / decay)
        with located(folder / decay):
            return Tabulated(points)
    if name not in (None, "quadratic"):
        raise unknown("decay", decay, ["quadratic", "exponential", "FILE.csv"])
    return None


def load_synapse(
    config: str | Path | None = None,
    *,
    tick_ms: Number | None = None,
    window_ms: Number | None = None,
    tau_ms: Number | None = None,
    threshold: Number | None = None,
    leak_per_s: Number | None = None,
    leak_per_pairing: Number | None = None,
    alpha: Number | None = None,
    beta: Number | None = None,
    rate_hz: Number | None = None,
    integrator_bits: int | None = None,
    weight_bits: int | None = None,
    trace_bits: int | None = None,
    weight: Number | None = None,
) -> Any:
    """The record of a TOML file's synapse, of either kind, or of the default binary one. Keywords override the file.

    `leak_per_pairing`, or `alpha` with `beta`, give the leak in the formula's own terms, and need `rate_hz`.
    """
    if (alpha is None) != (beta is None):
        raise InputError("alpha and beta go together; give both")
    if alpha is not None and beta is not None:
        _refuse_twice("alpha with beta", threshold=threshold, leak_per_s=leak_per_s, leak_per_pairing=leak_per_pairing)
        formula = Formula.from_alpha_beta(alpha, beta)
        threshold, leak_per_pairing = formula.threshold, formula.leak_per_pairing
    if leak_per_pairing is not None:
        _refuse_twice("leak_per_pairing", leak_per_s=leak_per_s)
        if rate_hz is None:
            raise InputError("alpha, beta and leak_per_pairing hold at one pairing rate; give one with --rate-hz")
        leak_per_s = non_negative(leak_per_pairing, "leak_per_pairing") * positive(rate_hz, "rate_hz")

    given: dict[str, Any] = {"window_ms": window_ms, "threshold": threshold, "leak_per_s": leak_per_s}
    given |= {"tau_ms": tau_ms, "integrator_bits": integrator_bits, "weight": weight}
    given |= {"weight_bits": weight_bits, "trace_bits": trace_bits}
    overrides = {key: value for key, value in given.items() if value is not None}
    # First alone, so that a bad option is not put down to the file. What a weight may be depends on the rule.
    widths = {key: overrides[key] for key in overrides.keys() & _TRACE_OPTIONS}
    alone = {key: value for key, value in overrides.items() if key not in widths and (key != "weight" or not config)}
    rule, document = synapse_rule(alone, {} if config else widths, Path()), {}
    if config is not None:
        with located(config):
            document = read_configuration(Path(config))
            if "synapse" not in document and (others := [name for name in BLOCKS if name in document]):
                command = f"hebbit verilog {others[0].replace('_', '-')}"
                raise InputError(f"it has no [synapse]; its [{others[0]}] is for `{command}` and `hebbit verify`")
            with located("[synapse]"):
                rule = synapse_rule(document.get("synapse", {}), overrides, Path(config).parent)
    return quantise(rule, tick_ms=document.get("tick_ms", 0.1) if tick_ms is None else tick_ms)


def load_rule(config: str | Path) -> Rule:
    """The rule of a TOML file's `[synapse]`, before it is quantised for any tick."""
    with located(config):
        table, _ = read_block(config, "synapse")
        with located("[synapse]"):
            return synapse_rule(table, {}, Path(config).parent)


def _refuse_twice(given: str, **others: object) -> None:
    for name, value in others.items():
        if value is not None:
            raise InputError(f"{given} and {name} are two ways of saying one thing; give only one")
