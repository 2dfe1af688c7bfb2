"""From a network to a NIR graph, with the weights as they are now."""

import io
from pathlib import Path
from typing import Any

import nir
import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network
from ...emulator.network.populations import Lif
from ...emulator.network.projections import Plastic
from ...emulator.network.sources import Source
from ...sw_model.errors import InputError, located
from ..files import write
from .graph import new_name
from .steps import share, tau_s_of

_MOST_WEIGHTS = 2**28


def to_nir(network: Network, path: str | Path | None = None) -> nir.NIRGraph:
    """Sources become Input nodes. NIR holds neither the rules nor the state. With a `path`, it is written there too.

    An imported network keeps its units and outputs. Any other has the neurons that feed no others as its outputs.
    """
    notes = {"euler": False, "neurons": {}} | network.notes.get("nir", {})
    tick_ms, taken = float(network.clock.tick_ms), {part.name for part in [*network.groups, *network.projections]}
    nodes, edges, resistances = dict[str, Any](), list[tuple[str, str]](), dict[str, NDArray]()
    for group in network.groups:
        if isinstance(group, Source):
            nodes[group.name] = nir.Input(np.array([len(group)]))
            continue
        with located(group.name):
            nodes[group.name] = node = _neurons(group, tick_ms, notes["euler"], notes["neurons"].get(group.name))
        resistances[group.name] = node.r * getattr(node, "w_in", 1)
    if not resistances:
        raise InputError("the network has no neurons")

    biases = {name: network[name].bias for name in resistances if network[name].bias.any()}
    for each in network.projections:
        with located(each.name):
            jumps = _jumps(each)
        before, post = each.pre.name, each.post.name
        # Where a neuron takes no input, any weight will do.
        resistance = np.where(resistances[post] == 0, 1, resistances[post])
        weight = jumps / (resistance * share(network[post].definition()["tau_ms"], tick_ms))[:, None]
        with_bias = post in biases and resistances[post].all()
        nodes[each.name] = nir.Affine(weight, biases.pop(post) / resistance) if with_bias else nir.Linear(weight)
        if ((ticks := each.axons.delays) > isinstance(each.pre, Lif)).any():
            nodes[name := new_name(f"{each.name}_delay", taken)] = nir.Delay(
                np.ones(len(each.pre)) * ticks * tick_ms / 1000
            )
            edges.append((before, before := name))
        edges += [(before, each.name), (each.name, post)]
    for name, bias in biases.items():
        nodes[name].v_leak += bias

    feeding = {each.pre.name for each in network.projections if each.pre is not each.post}
    last = [name for name in resistances if name not in feeding] or list(resistances)
    for name, groups in (notes.get("outputs") or {f"{name}_output": [name] for name in last}).items():
        nodes[name := new_name(name, taken)] = nir.Output(np.array([len(network[groups[0]])]))
        edges += [(group, name) for group in groups]
    graph = nir.NIRGraph(nodes, edges, {"hebbit": {"tick_ms": tick_ms, "euler": notes["euler"]}}, type_check=False)
    if path is not None:
        nir.write(content := io.BytesIO(), graph)
        write(Path(path), content.getvalue())
    return graph


def _neurons(group: Any, tick_ms: float, euler: bool, scales: dict[str, NDArray] | None) -> Any:
    """Without `scales`, r is such that a weight is what a spike adds to v."""
    if not isinstance(group, Lif) or group.definition()["tau_ms"] is None:
        raise InputError("only LIF neurons with a leak can be exported")
    given, record = group.definition(), group.record
    if record.hold.any():
        raise InputError("NIR has no refractory period")
    scales = scales or {"r": 1 / share(given["tau_ms"], tick_ms), "w_in": np.ones(1)}
    values = {
        "r": scales["r"],
        "v_leak": record.rest,
        "v_threshold": record.rest + (record.threshold - 1) / record.scale,  # NIR's neuron fires above it
        "v_reset": record.rest + record.reset / record.scale,
        "tau_mem" if record.current else "tau": tau_s_of(given["tau_ms"], tick_ms, euler),
    }
    if record.current:
        values |= {"tau_syn": tau_s_of(given["tau_syn_ms"], tick_ms, euler), "w_in": scales["w_in"]}
    full = {key: np.ones(len(group)) * value for key, value in values.items()}
    return (nir.CubaLIF if record.current else nir.LIF)(**full, metadata={"hebbit": {"headroom": given["headroom"]}})


def _jumps(projection: Any) -> NDArray[np.float64]:
    """What a spike adds to v: [post][pre]."""
    if not isinstance(projection.post, Lif):
        raise InputError("it ends on a source, and NIR's inputs take none")
    if projection.release or projection.axons.has_branches:
        raise InputError("NIR has no short-term plasticity, and no delay for each synapse")
    if np.prod(shape := (len(projection.post), len(projection.pre))) > _MOST_WEIGHTS:
        raise InputError("NIR stores every pair's weight, and the limit is 2^28 of them")
    jumps, (pre, post) = np.zeros(shape), projection.pairs
    np.add.at(jumps, (post.ravel(), pre.ravel()), projection.weights.ravel())
    return jumps * projection.weight if isinstance(projection, Plastic) else jumps
