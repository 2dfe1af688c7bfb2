"""`hebbit nir import` and `hebbit nir export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ...sw_model.errors import InputError, located
from ...sw_model.quantities import non_negative
from . import console
from .options import NO_INPUTS, Inputs, Json, Seed, named

app = App(name="nir", help="Networks from and for other frameworks, as NIR graphs.")


@app.command(name="import")
def import_(
    graph: Annotated[Path, Parameter(help="The NIR file.")],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], help="The checkpoint, for `hebbit run`.")] = Path(
        "network.npz"
    ),
    rate_hz: Annotated[str | None, Parameter(help="Poisson spikes, for the inputs that have no file.")] = None,
    tick_ms: Annotated[str | None, Parameter(help="The step that it was trained with.")] = None,
    euler: Annotated[bool | None, Parameter(help="Its framework steps by Euler's method.")] = None,
    learn: Annotated[
        Sequence[str], Parameter(help="PROJECTION=FILE, where the TOML file has a [synapse].", show_default=False)
    ] = (),
    weight_bits: Annotated[int | None, Parameter(help="Round every weight to so many bits, for a core.")] = None,
    seed: Seed = 0,
    json: Json = False,
    given: Inputs = NO_INPUTS,
) -> None:
    """Make a network of a NIR graph and its input spikes."""
    from ..config import load_rule
    from ..nir import from_nir
    from ..nir.graph import Graph, read_graph

    if output.suffix.lower() != ".npz":
        raise InputError(f"{output}: a checkpoint's name must end in .npz")
    with located(graph):
        nodes = Graph(loaded := read_graph(graph)).inputs
    inputs: dict[str, Any] = dict.fromkeys(nodes, None if rate_hz is None else non_negative(rate_hz, "--rate-hz"))
    inputs |= given.read(nodes)
    rules = {name: load_rule(file) for name, file in (named(text, "--learn") for text in learn)}
    with located(graph):
        network = from_nir(
            loaded,
            inputs,
            origin_ms=given.origin_ms,
            merge=given.merge,
            tick_ms=tick_ms,
            euler=euler,
            learn=rules,
            weight_bits=weight_bits,
            seed=seed,
        )
    network.save(output)
    groups = {each.name: len(each) for each in network.groups}
    projections = {each.name: len(each) for each in network.projections}
    if json:
        return console.print_json({"path": output, "groups": groups, "projections": projections})
    rows = [[each.name, each.kind, f"{len(each):,}"] for each in network.groups]
    for each in network.projections:
        learning = ", learning" * getattr(each, "learning", False)
        rows.append([each.name, f"{each.pre.name} to {each.post.name}{learning}", f"{len(each):,}"])
    console.print_table(["part", "kind", "size"], rows, left=(0, 1))
    return print(f"Wrote {output}; `hebbit run` runs it.")


@app.command
def export(
    network: Annotated[Path, Parameter(help="A checkpoint.npz, or a network's TOML file.")],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], help="The NIR file.")] = Path("network.nir"),
    json: Json = False,
) -> None:
    """Write a network, with the weights that it has learned, as a NIR graph."""
    from ..network_file import load_network
    from ..nir import to_nir

    if output.resolve() == network.resolve():
        raise InputError(f"{output} is the network itself; give the graph another name")
    nodes = {name: type(node).__name__ for name, node in to_nir(load_network(network), output).nodes.items()}
    if json:
        console.print_json({"path": output, "nodes": nodes})
    else:
        print(f"Wrote {len(nodes)} nodes to {output}")
