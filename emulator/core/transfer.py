"""A network's state, into a core and out again. The network owns it, so a core holds nothing between runs."""

import numpy as np
from numpy.typing import NDArray

from ...hdl.core.values import window_samples
from ...sw_model.errors import InputError
from ..network.part import Group
from ..network.populations import Lif
from ..network.projections import Binary
from .driver import Driver
from .placement import Indices, Placed, Placement

State = dict[str, NDArray]


def load(driver: Driver, placement: Placement, tick: int) -> None:
    shape = driver.shape
    registers = placement.registers(shape, tick)
    left = _post_windows(placement)
    driver.set(clear=1)
    driver.set(**registers)
    if placement.rule:
        for side, half in enumerate(placement.rule.halves.values()):
            samples = window_samples(shape, half)
            driver.store("windows", (side << shape.window_bits) + np.arange(len(samples)), {"sample": samples})
    driver.store("delays", (1 << shape.unit_bits) + np.flatnonzero(left), {"left": left[left != 0]})

    for population in placement.populations:
        driver.store("membranes", _columns(placement, population), population.state())
        driver.store("drives", _columns(placement, population), {"drive": population.drive})
    for placed in placement.placed:
        projection, state = placed.projection, placed.projection.state()
        driver.store("gains", placed.rows, {"gain": placed.gains})
        if placed.recurrent:
            driver.store("arriving", placed.rows[np.isin(placed.axons, state["in_flight"][:, 1])], {"spike": 1})
        synapses: dict = {"exists": 1, "state": 1}
        if isinstance(projection, Binary):
            synapses |= {"state": state["weights"], "ltp_level": state["ltp_level"], "ltd_level": state["ltd_level"]}
            pre_left = projection.record.ltp.window - state["ltp_age"][placed.axons]
            driver.store("delays", placed.rows, {"learns": projection.learning, "left": pre_left})
        driver.store("synapses", _entries(driver, placed), synapses)


def unload(driver: Driver, placement: Placement, ages: dict[str, Indices]) -> dict[str, State]:
    """What has changed in each part, by name, since `load`; all but the spikes in flight.

    An axon with no synapse has no row. For those, `ages` has the ticks since each axon's last spike.
    """
    states = {each.name: driver.fetch("membranes", _columns(placement, each)) for each in placement.populations}
    if not placement.rule:
        return states
    ltp, ltd = placement.rule.ltp.window, placement.rule.ltd.window
    post_left = driver.fetch("delays", (1 << driver.shape.unit_bits) + np.arange(placement.neurons))["left"]
    for projection, placed in placement.plastic:
        pre_ages = np.minimum(ages[projection.name], ltp)
        pre_ages[placed.axons] = ltp - driver.fetch("delays", placed.rows)["left"]
        post_ages = ltd - post_left[_columns(placement, projection.post)]
        states[projection.name] = {"ltp_age": pre_ages, "ltd_age": post_ages}
        if projection.learning:
            synapses = driver.fetch("synapses", _entries(driver, placed))
            states[projection.name] |= synapses | {"weights": synapses["state"]}
    return states


def sample(driver: Driver, placement: Placement, part: object, variable: str, indices: Indices) -> NDArray:
    """What a recorder sees now."""
    if isinstance(part, Lif):
        return driver.fetch("membranes", placement.first[part.name] + indices)[variable]
    (placed,) = (each for each in placement.placed if each.projection is part)
    if isinstance(part, Binary):
        return driver.fetch("synapses", _entries(driver, placed, indices))["state"]
    return placed.projection.variables()[variable][indices]


def _columns(placement: Placement, population: Group) -> Indices:
    return placement.first[population.name] + np.arange(len(population))


def _entries(driver: Driver, placed: Placed, synapses: Indices | slice = slice(None)) -> Indices:
    return placed.row[synapses] * driver.shape.neurons + placed.column[synapses]


def _post_windows(placement: Placement) -> Indices:
    """Each neuron has one delay element in the core, and one for each projection in the network."""
    left, owners = np.zeros(placement.neurons, np.int64), dict[str, str]()
    for projection, _ in placement.plastic:
        columns = _columns(placement, projection.post)
        own = projection.record.ltd.window - projection.state()["ltd_age"]
        first = owners.setdefault(projection.post.name, projection.name)
        if first != projection.name and (left[columns] != own).any():
            raise InputError(
                f"{projection.name}: it was added after {first}, which still remembers post spikes; run for one "
                "window on the native back end first, or call reset_activity()"
            )
        left[columns] = own
    return left
