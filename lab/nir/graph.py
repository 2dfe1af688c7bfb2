"""A NIR graph as a network sees it: inputs, neurons, and the linear paths between them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nir
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...sw_model.errors import InputError, located

NEURONS = ("LIF", "CubaLIF")
_LINEAR = ("Linear", "Affine", "Scale", "Delay", "Flatten", "Identity", "Output")


@dataclass(frozen=True)
class Route:
    """From the spikes of `source` through `matrix` [out][in], which is sparse until a layer of weights is passed.

    `layer` is the last such layer's name, and `delay_s` is for all the source's units or for each.
    """

    source: str
    matrix: Any
    delay_s: NDArray[np.float64]
    layer: str | None = None


@dataclass(frozen=True)
class Signal:
    routes: list[Route]
    bias: NDArray[np.float64]


def read_graph(path: Path) -> nir.NIRGraph:
    """Shapes are checked later: the library's own check refuses many files that older frameworks wrote."""
    if not path.is_file():
        raise InputError("cannot read it: No such file")
    try:
        return nir.read(path, type_check=False)
    except Exception as error:  # what the library raises depends on where the damage is
        raise InputError(f"it is damaged, or not a NIR graph that nir {nir.version} reads ({error!r})") from None


def numbers(node: Any, key: str) -> NDArray[np.float64]:
    values = np.asarray(getattr(node, key), np.float64)
    if not np.isfinite(values).all():
        raise InputError(f"its {key} must be finite")
    return values


def kind(node: object) -> str:
    return type(node).__name__


class Graph:
    """Nested graphs are opened, so that `inner` in `outer` is called `outer.inner`. Every tensor is flat."""

    def __init__(self, graph: nir.NIRGraph) -> None:
        self.nodes: dict[str, Any] = {}
        self._feeders: dict[str, list[str]] = defaultdict(list)
        self._open(graph, "")
        self.inputs = [name for name, node in graph.nodes.items() if kind(node) == "Input"]
        self.outputs = [name for name, node in graph.nodes.items() if kind(node) == "Output"]
        self.neurons = [name for name, node in self.nodes.items() if kind(node) in NEURONS]
        known = ("Input", *NEURONS, *_LINEAR)
        if others := [f"{name!r} ({kind(node)})" for name, node in self.nodes.items() if kind(node) not in known]:
            raise InputError(f"hebbit cannot run the node {', '.join(others)}; it runs {', '.join(known)}")
        if not self.neurons:
            raise InputError("it has no LIF or CubaLIF neurons")

    def size(self, name: str) -> int:
        """Of an input, or of a population. One with a single value of each parameter is as large as its weights."""
        if name in self.inputs:
            return int(np.prod(self.nodes[name].input_type["input"]))
        layers = [self.nodes[each].weight for each in self._feeders[name] if hasattr(self.nodes[each], "weight")]
        size = np.size(self.nodes[name].v_threshold)
        return len(layers[0]) if size == 1 and layers else size

    def into(self, name: str, passed: tuple[str, ...] = ()) -> Signal:
        """The sum of what reaches a node."""
        if name in passed:
            raise InputError(f"node {name!r} feeds itself with no neuron in between")
        signals = [self._out_of(feeder, (*passed, name)) for feeder in self._feeders[name]]
        sizes = {len(each.bias) for each in signals} | ({self.size(name)} if name in self.neurons else set())
        if len(sizes) != 1:
            cause = (
                f"signals of {' and '.join(map(str, sorted(sizes)))} values meet there" if sizes else "it has no input"
            )
            raise InputError(f"node {name!r}: {cause}")
        routes = [route for each in signals for route in each.routes]
        return Signal(routes, sum((each.bias for each in signals), np.zeros(sizes.pop())))

    def _out_of(self, name: str, passed: tuple[str, ...]) -> Signal:
        if name in self.inputs or name in self.neurons:
            return Signal(
                [Route(name, sparse.eye_array(size := self.size(name), format="csr"), np.zeros(1))], np.zeros(size)
            )
        signal = self.into(name, passed)
        with located(f"node {name!r}"):
            return _through(name, self.nodes[name], signal)

    def _open(self, graph: nir.NIRGraph, prefix: str) -> None:
        def end(name: str, port: str) -> str:
            if kind(inner := graph.nodes.get(name)) != "NIRGraph":
                if prefix + name not in self.nodes:
                    raise InputError(f"an edge names {prefix + name!r}, which is not a node")
                return prefix + name
            if len(ports := [key for key, node in inner.nodes.items() if kind(node) == port]) != 1:
                raise InputError(f"an edge names the graph {prefix + name!r}, which has {len(ports)} {port} nodes")
            return f"{prefix}{name}.{ports[0]}"

        for name, node in graph.nodes.items():
            if kind(node) == "NIRGraph":
                self._open(node, f"{prefix}{name}.")
            else:
                self.nodes[prefix + name] = node
        for source, target in graph.edges:
            self._feeders[end(target, "Input")].append(end(source, "Output"))


def _through(name: str, node: Any, signal: Signal) -> Signal:
    size, routes = len(signal.bias), signal.routes

    def each_of(key: str, count: int) -> NDArray[np.float64]:
        if (values := numbers(node, key).ravel()).size not in (1, count):
            raise InputError(f"its {key} has {values.size:,} values, and {count:,} are needed")
        return np.broadcast_to(values, count)

    if kind(node) in ("Linear", "Affine"):
        if (weight := numbers(node, "weight")).ndim != 2 or weight.shape[1] != size:
            raise InputError(f"its weight has the shape {weight.shape}, and it is given {size:,} values")
        bias = weight @ signal.bias + (each_of("bias", len(weight)) if kind(node) == "Affine" else 0)
        return Signal([replace(each, matrix=weight @ each.matrix, layer=name) for each in routes], bias)
    if kind(node) == "Scale":
        scale = sparse.diags_array(each_of("scale", size), format="csr")
        return Signal([replace(each, matrix=scale @ each.matrix) for each in routes], scale @ signal.bias)
    if kind(node) == "Delay":
        if not np.ptp(delay := each_of("delay", size)):
            delay = delay[:1]
        elif any(each.layer for each in routes):
            raise InputError("delays that differ must come before the weights, so that each belongs to an axon")
        return Signal([replace(each, delay_s=each.delay_s + delay) for each in routes], signal.bias)
    return signal


def new_name(wanted: str, taken: set[str]) -> str:
    """As a network's parts may be called. It is added to `taken`."""

    def candidates() -> Iterator[str]:
        yield (stem := re.sub(r"^-|[^\w-]", "_", wanted) or "_")
        yield from (f"{stem}-{number}" for number in range(2, len(taken) + 3))

    taken.add(name := next(each for each in candidates() if each not in taken))
    return name
