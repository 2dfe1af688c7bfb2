"""A network's state, into a core and out again. The network owns it, so a core holds nothing between runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...hdl.core.values import window_samples
from ...sw_model.binary import BinaryRecord
from ...sw_model.errors import InputError
from ...sw_model.trace.record import SALT_STEPS, TraceRecord
from ..network.binary import Binary
from ..network.part import Group
from ..network.populations import Lif
from ..network.projections import Plastic
from .driver import Driver
from .placement import Indices, Placed, Placement

State = dict[str, NDArray]


def load(driver: Driver, placement: Placement, tick: int) -> None:
    registers = placement.registers(driver.shape, tick)
    driver.set(clear=1, loaded=1)
    driver.set(**registers)
    for population in placement.populations:
        driver.store("membranes", _columns(placement, population), population.state())
        driver.store("drives", _columns(placement, population), {"drive": population.drive})
    for placed in placement.placed:
        if placed.recurrent:
            arriving = np.isin(placed.axons, placed.projection.axons.in_flight()[:, 1])
            driver.store("arriving", placed.rows[arriving], {"spike": 1})
        if not isinstance(placed.projection, Plastic):
            driver.store("gains", placed.rows, {"base" if placement.trace_rule else "gain": placed.gains})
            driver.store(
                "synapses", _entries(driver, placed), {"exists": 1} | ({} if placement.trace_rule else {"state": 1})
            )
    if isinstance(placement.rule, BinaryRecord):
        _load_binary(driver, placement, placement.rule)
    elif placement.rule:
        _load_traced(driver, placement, placement.rule)


def _load_binary(driver: Driver, placement: Placement, rule: BinaryRecord) -> None:
    shape, states = driver.shape, [projection.state() for projection, _ in placement.plastic]
    for side, half in enumerate(rule.halves.values()):
        samples = window_samples(shape, half)
        driver.store("windows", (side << shape.window_bits) + np.arange(len(samples)), {"sample": samples})
    left = _of_neurons(placement, [rule.ltd.window - state["ltd_age"] for state in states])
    driver.store("delays", (1 << shape.unit_bits) + np.flatnonzero(left), {"left": left[left != 0]})
    for (projection, placed), state in zip(placement.plastic, states, strict=True):
        driver.store("gains", placed.rows, {"gain": placed.gains})
        left = rule.ltp.window - state["ltp_age"][placed.axons]
        driver.store("delays", placed.rows, {"learns": projection.learning, "left": left})
        levels = {name: state[name] for name in ("ltp_level", "ltd_level")}
        driver.store("synapses", _entries(driver, placed), {"exists": 1, "state": state["weights"], **levels})


def _load_traced(driver: Driver, placement: Placement, rule: TraceRecord) -> None:
    """A synapse's salt is its row's plus its neuron's, and a projection counts its post units from its own first."""
    states, neurons = [projection.state() for projection, _ in placement.plastic], np.arange(placement.neurons)
    counted = _of_neurons(placement, [np.ones(len(projection.post), int) for projection, _ in placement.plastic])
    salts = {"salt": neurons * SALT_STEPS[1]} if rule.random else {}
    driver.store("units", (1 << driver.shape.unit_bits) + neurons, {"counted": counted, **salts})
    for number, trace in enumerate(rule.traces):
        if trace.side:
            kept = _of_neurons(placement, [state[f"trace_{number}"] for state in states])
            driver.store(f"trace_{trace.name}", neurons, {"kept": kept})
    projection: Any
    sharing: dict[str, tuple[str, State]] = {}
    of_rows = ["in_flight", *(f"trace_{number}" for number, trace in enumerate(rule.traces) if not trace.side)]
    for (projection, placed), state in zip(placement.plastic, states, strict=True):
        first, shared = sharing.setdefault(projection.pre.name, (projection.name, state))
        if placed.recurrent and not all(np.array_equal(state[key], shared[key]) for key in of_rows):
            raise _added_later(projection, first, "pre")
        driver.store("gains", placed.rows, {"base": projection.base, "gain": projection.gain})
        salt = projection.key + placed.axons * SALT_STEPS[0] - placement.first[projection.post.name] * SALT_STEPS[1]
        driver.store(
            "units",
            placed.rows,
            {"learns": projection.learning, "counted": 1} | ({"salt": salt} if rule.random else {}),
        )
        for number, trace in enumerate(rule.traces):
            if not trace.side:
                driver.store(f"trace_{trace.name}", placed.rows, {"kept": state[f"trace_{number}"]})
        driver.store("synapses", _entries(driver, placed), {"exists": 1, "weight": state["weights"]})


def unload(driver: Driver, placement: Placement, ages: dict[str, Indices]) -> dict[str, State]:
    """What has changed in each part, by name, since `load`; all but the spikes in flight.

    An axon with no binary synapse has no row. For those, `ages` has the ticks since each axon's last spike.
    """
    states = {each.name: driver.fetch("membranes", _columns(placement, each)) for each in placement.populations}
    for projection, placed in placement.plastic:
        rule, columns = projection.record, _columns(placement, projection.post)
        if isinstance(rule, BinaryRecord):
            pre_ages = np.minimum(ages[projection.name], rule.ltp.window)
            pre_ages[placed.axons] = rule.ltp.window - driver.fetch("delays", placed.rows)["left"]
            post_left = driver.fetch("delays", (1 << driver.shape.unit_bits) + columns)["left"]
            state = {"ltp_age": pre_ages, "ltd_age": rule.ltd.window - post_left}
        else:
            state = {
                f"trace_{number}": driver.fetch(f"trace_{trace.name}", columns if trace.side else placed.rows)["kept"]
                for number, trace in enumerate(rule.traces)
            }
        if projection.learning:
            synapses = driver.fetch("synapses", _entries(driver, placed))
            state |= synapses | {"weights": synapses[_weight_field(projection)]}
        states[projection.name] = state
    return states


def sample(driver: Driver, placement: Placement, part: object, variable: str, indices: Indices) -> NDArray:
    """What a recorder sees now."""
    if isinstance(part, Lif):
        return driver.fetch("membranes", placement.first[part.name] + indices)[variable]
    (placed,) = (each for each in placement.placed if each.projection is part)
    if isinstance(part, Plastic):
        return driver.fetch("synapses", _entries(driver, placed, indices))[_weight_field(part)]
    return placed.projection.variables()[variable][indices]


def _columns(placement: Placement, population: Group) -> Indices:
    return placement.first[population.name] + np.arange(len(population))


def _entries(driver: Driver, placed: Placed, synapses: Indices | slice = slice(None)) -> Indices:
    return placed.row[synapses] * driver.shape.neurons + placed.column[synapses]


def _weight_field(projection: Plastic) -> str:
    return "state" if isinstance(projection, Binary) else "weight"


def _of_neurons(placement: Placement, values: list[NDArray]) -> Indices:
    """What a neuron remembers of its spikes is kept once in the core, and in the network by each plastic projection."""
    merged, owners = np.zeros(placement.neurons, np.int64), dict[str, str]()
    for (projection, _), own in zip(placement.plastic, values, strict=True):
        columns, first = _columns(placement, projection.post), owners.setdefault(projection.post.name, projection.name)
        if first != projection.name and (merged[columns] != own).any():
            raise _added_later(projection, first, "post")
        merged[columns] = own
    return merged


def _added_later(projection: Plastic, first: str, side: str) -> InputError:
    return InputError(
        f"{projection.name}: it was added after {first}, and they remember different {side} spikes, where the core "
        "remembers one lot; call reset_activity() first"
    )
