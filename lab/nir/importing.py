"""From a NIR graph to a network."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nir
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...emulator.network import BinaryRule, Network, Spikes, TraceRule
from ...emulator.network.part import Group
from ...emulator.network.populations import Lif
from ...sw_model.errors import InputError, located, unknown
from ...sw_model.lif.record import quantise_lif
from ...sw_model.quantities import Number, show, whole
from ...sw_model.rules import Rule
from ...sw_model.trace import presets
from .graph import Graph, Route, kind, new_name, numbers, read_graph
from .steps import share, tau_ms_of

HEADROOM = 64
"""Trained layers drive v much further below rest than a network made by hand does."""


@dataclass(frozen=True)
class _Link:
    """A projection to be. `matrix` [pre][post] is in NIR's units, and a weight of 1 adds `gain` [post] to v."""

    pre: Group
    post: Lif
    matrix: Any
    gain: NDArray[np.float64]
    delay_ms: NDArray[np.float64]
    layer: str | None

    @property
    def jumps(self) -> Any:
        return self.matrix * self.gain


def from_nir(
    graph: "str | Path | nir.NIRGraph",
    inputs: Any,
    *,
    origin_ms: Number = 0,
    merge: bool = False,
    tick_ms: Number | None = None,
    euler: bool | None = None,
    learn: Mapping[str, Rule] | None = None,
    weight_bits: int | None = None,
    seed: int = 0,
) -> Network:
    """The network of a NIR graph or file. Its parts are named after the nodes, and projections after their weights.

    `inputs` are `Spikes` with ids from 0, or Poisson rates in Hz; for several Input nodes, a dictionary of those.
    `origin_ms` and `merge` are those of `Network.given`.

    `tick_ms` is the step that the graph was trained with, and `euler` says that its framework uses Euler's method.
    A file of hebbit's knows both. `learn` gives projections a rule, whose weights are in the graph's units. With
    `weight_bits` every weight has that many bits, as an FPGA core needs.
    """
    with located(graph) if isinstance(graph, str | Path) else nullcontext():
        loaded = read_graph(Path(graph)) if isinstance(graph, str | Path) else graph
        if kind(loaded) != "NIRGraph":
            raise InputError(f"give a NIR graph or its file, and not a {kind(loaded)}")
        flat, saved = Graph(loaded), loaded.metadata.get("hebbit", {})
        if tick_ms is None and "tick_ms" not in saved:
            raise InputError(
                "NIR does not store the time step, and a spike's effect depends on it; give --tick-ms (tick_ms in "
                "Python)"
            )
        network = Network(tick_ms=float(saved["tick_ms"]) if tick_ms is None else tick_ms, seed=seed)
        network.notes["nir"] = {"euler": bool(saved.get("euler")) if euler is None else euler, "neurons": {}}
        links = _links(network, flat, inputs, {"origin_ms": origin_ms, "merge": merge})
        _connect(network, links, dict(learn or {}), weight_bits)
    return network


def _links(network: Network, graph: Graph, inputs: Any, timing: dict[str, Any]) -> dict[str, _Link]:
    """Add the groups, and say what joins them."""
    taken: set[str] = set()
    names = {node: new_name(node, taken) for node in graph.inputs + graph.neurons}
    for node, given in _by_input(graph, inputs).items():
        _add_input(network, names[node], graph.size(node), given, timing)
    signals, gains = {node: graph.into(node) for node in graph.neurons}, {}
    for node, signal in signals.items():
        with located(f"node {node!r}"):
            gains[node] = _add_neurons(network, names[node], graph.nodes[node], signal.bias)

    network.notes["nir"]["outputs"] = outputs = {}
    for node in graph.outputs:
        routes = graph.into(node).routes
        if layers := [route.layer for route in routes if route.layer]:
            raise InputError(
                f"the output {node!r} is the weighted sum of {layers[0]!r}, and hebbit's outputs are spikes; end the "
                "graph with neurons"
            )
        if any(each.delay_s.any() or (each.matrix.diagonal() != 1).any() for each in routes):
            raise InputError(
                f"the output {node!r} is delayed or scaled, and hebbit's outputs are the spikes themselves"
            )
        outputs[node] = [names[route.source] for route in routes]

    def link(route: Route, post: str) -> _Link:
        least = float(network.clock.tick_ms) * (route.source in graph.neurons)
        if (route.delay_s < 0).any():
            raise InputError(f"a delay on the way to {post!r} is negative")
        delay_ms = np.maximum(1000 * route.delay_s, least)
        return _Link(
            network[names[route.source]], network[names[post]], route.matrix.T, gains[post], delay_ms, route.layer
        )

    return {
        new_name(route.layer or f"{names[route.source]}_to_{names[post]}", taken): link(route, post)
        for post, signal in signals.items()
        for route in signal.routes
    }


def _by_input(graph: Graph, inputs: Any) -> dict[str, Any]:
    if not isinstance(inputs, Mapping):
        if len(graph.inputs) > 1 and isinstance(inputs, Spikes):
            raise InputError(f"it has the inputs {', '.join(graph.inputs)}; say which the spikes are for")
        inputs = dict.fromkeys(graph.inputs, inputs)
    for name in inputs.keys() - set(graph.inputs):
        raise unknown("input", name, graph.inputs)
    if missing := [name for name in graph.inputs if inputs.get(name) is None]:
        raise InputError(f"its input {missing[0]!r} needs spikes (--input) or a rate (--rate-hz)")
    return {name: inputs[name] for name in graph.inputs}


def _add_input(network: Network, name: str, size: int, given: Any, timing: dict[str, Any]) -> None:
    if not isinstance(given, Spikes):
        network.poisson(size, rate_hz=given, name=name)
    elif len(outside := given.ids[(given.ids < 0) | (given.ids >= size)]):
        raise InputError(f"{name} has the units 0 to {size - 1}, and a spike has the id {outside[0]}")
    else:
        network.given(given.select(np.arange(size)), name=name, **timing)


def _add_neurons(network: Network, name: str, node: Any, current: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns what a spike of weight 1 adds to each one's v."""

    def of(key: str) -> NDArray[np.float64]:
        """One value if all are alike, which the engine runs faster."""
        values = numbers(node, key).ravel()
        return values if np.ptp(values) else values[:1]

    tick_ms, notes, cuba = float(network.clock.tick_ms), network.notes["nir"], kind(node) == "CubaLIF"
    tau_ms = tau_ms_of(of("tau_mem" if cuba else "tau"), tick_ms, notes["euler"])
    notes["neurons"][name] = scales = {"r": of("r"), "w_in": of("w_in") if cuba else np.ones(1)}
    leak, threshold, reset = of("v_leak"), of("v_threshold"), of("v_reset")
    rest = leak if (leak < threshold).all() else np.where(leak < threshold, leak, reset)
    keys: dict[str, Any] = {"tau_ms": tau_ms, "rest": rest, "reset": reset, "refractory_ms": 0}
    keys["tau_syn_ms"] = tau_ms_of(of("tau_syn"), tick_ms, notes["euler"]) if cuba else None
    keys["headroom"] = int(node.metadata.get("hebbit", {}).get("headroom", HEADROOM))
    # NIR's neuron fires above its threshold, and ours at it.
    record = quantise_lif(len(current), network.clock.tick_ms, threshold=threshold, **keys)
    threshold = rest + (record.threshold + 1) / record.scale
    resistance = scales["r"] * scales["w_in"]
    network.lif(len(current), threshold=threshold, bias=leak - rest + resistance * current, name=name, **keys)
    return resistance * share(tau_ms, tick_ms)


def _connect(network: Network, links: dict[str, _Link], learn: dict[str, Rule], weight_bits: int | None) -> None:
    rules: dict[str, Rule] = {}
    for name, rule in learn.items():
        meant = [
            key for key, link in links.items() if name in (key, link.layer, link.layer and new_name(link.layer, set()))
        ]
        if not meant:
            raise unknown("projection", name, links)
        rules |= dict.fromkeys(meant, rule)
        if not isinstance(rule, TraceRule if weight_bits else Rule):
            raise InputError(f"{name}: its rule must be a TraceRule{'' if weight_bits else ' or a BinaryRule'}")
    narrow = None
    if weight_bits is not None:
        half = 2 ** (whole(weight_bits, "weight_bits", 2, 24) - 1)
        rules = {name: replace(rule, weight_bits=weight_bits) for name, rule in rules.items()}  # type: ignore[arg-type]
        whole_numbers = presets.pair(a_plus=1, a_minus=1, weight_min=-half, weight_max=half - 1)
        narrow = next(iter(rules.values()), replace(whole_numbers, weight_bits=weight_bits, rounding="nearest"))
    for name, link in links.items():
        keys: dict[str, Any] = {"delay_ms": link.delay_ms, "name": name}
        if name in rules:
            _plastic(network, link, rules[name], keys)
        elif isinstance(narrow, TraceRule):
            # A core gives a neuron's axon one gain, for all the projections that it is in.
            alike = [each for key, each in links.items() if each.pre is link.pre and key not in rules]
            with located(name):
                gain = max(_gain_to_fit(each.jumps, narrow) for each in alike) or 1 / float(narrow.weight_max)
            entries = sparse.coo_array(link.jumps)
            frozen = network.connect(link.pre, link.post, pairs=entries.coords, weight=gain, rule=narrow, **keys)
            frozen.weights, frozen.learning = entries.data / gain, False
        elif sparse.issparse(link.matrix) or np.count_nonzero(link.matrix) < link.matrix.size / 4:
            network.connect(link.pre, link.post, matrix=link.jumps, **keys)
        else:
            network.connect(link.pre, link.post, weight=link.jumps, **keys)


def _gain_to_fit(jumps: Any, rule: TraceRule) -> float:
    ends = (jumps.min(), float(rule.weight_min)), (jumps.max(), float(rule.weight_max))
    if not rule.weight_min <= 0 < rule.weight_max or (jumps.min() < 0 and not rule.weight_min):
        raise InputError("a core has one rule, so its bounds must reach 0, and go below it if any weight does")
    return float(max(end / bound for end, bound in ends if bound))


def _plastic(network: Network, link: _Link, rule: Rule, keys: dict[str, Any]) -> None:
    """A layer learns all its weights, zeros too."""
    weights, gain = link.matrix, float(link.gain[0])
    if sparse.issparse(weights):
        entries = sparse.coo_array(weights)
        weights, keys = entries.data, keys | {"pairs": entries.coords}
    with located(keys["name"]):
        if not np.allclose(link.gain, gain, rtol=1e-5, atol=0):
            raise InputError(
                f"synapses that learn share one gain, and the neurons of {link.post.name} differ in r / tau"
            )
        if isinstance(rule, BinaryRule):
            if len(values := np.unique(weights[weights != 0])) != 1:
                raise InputError(
                    f"a binary synapse has one weight or 0, and this has {len(values):,}; use a trace rule"
                )
            weights, gain = weights != 0, gain * values[0]
        else:
            low, high = float(rule.weight_min), float(rule.weight_max)
            slack = (high - low) * 1e-6  # a bound, after single precision or a round trip
            if weights.min() < low - slack or weights.max() > high + slack:
                raise InputError(
                    f"its weights are from {weights.min():.4g} to {weights.max():.4g}, and the rule's bounds are "
                    f"{show(low)} and {show(high)}; set weight_min and weight_max"
                )
            weights = weights.clip(low, high)
    network.connect(link.pre, link.post, weight=gain, rule=rule, **keys).weights = weights * 1
