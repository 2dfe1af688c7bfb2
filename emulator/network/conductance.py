"""A population of conductance-based neurons."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import per_unit
from ...sw_model.conductance import RECEPTORS, Conductance, ConductanceRecord, quantise
from ...sw_model.conductance.record import JUMP_SCALES
from ...sw_model.errors import InputError
from ..engine import layout
from .part import Clock, frozen
from .populations import Population

_STATE = ("v", "rise", "ampa", "nmda", "gaba", "adaptation", "slow_adaptation")


class Conductive(Population):
    """See `Network.conductance`. `v`, in mV, can be read and set between runs."""

    kind, receptors = "conductance", RECEPTORS
    record: ConductanceRecord

    def __init__(self, name: str, clock: Clock, size: int, neuron: Conductance) -> None:
        self.name, self.size, self.record = name, size, (record := quantise(neuron, tick_ms=clock.tick_ms))
        arrays = layout.aligned_zeros(len(_STATE) + 3, 2 * size, np.int32)
        self._state = {name: values[:size] for name, values in zip(_STATE, arrays[3:], strict=True)}
        self._scratch = dict(zip(("input", "fired", "flags"), arrays[:3], strict=True))
        numbers = {key: value for key, value in vars(record).items() if isinstance(value, int)}
        numbers |= {f"{key}_jump": numbers[key] for key in ("adaptation", "slow_adaptation")}
        for key, decay in record.decays.items():
            numbers |= {f"{key}_rate": int(decay.rate[0]), f"{key}_shift": decay.shift}
        self._numbers = numbers
        self.reset()

    @property
    def v(self) -> NDArray[np.float64]:
        return frozen(self.in_units("v", self._state["v"], None))

    @v.setter
    def v(self, values: ArrayLike) -> None:
        levels = np.rint(
            (per_unit(values, "v", self.size) - float(self.record.asked.inhibitory_mv)) * float(self.record.per_mv)
        )
        if ((levels < 0) | (levels > self.record.span)).any():
            raise InputError("v must be between the two reversal potentials")
        self._state["v"][:] = levels

    def levels(self, weights: ArrayLike, name: str) -> NDArray[np.int32]:
        if (levels := super().levels(weights, name)).min(initial=0) < 0:
            raise InputError(f'{name} is a conductance, and cannot be negative; to inhibit, give receptor="inhibitory"')
        return levels

    def variables(self) -> dict[str, NDArray]:
        return self._state

    def in_units(self, variable: str, levels: NDArray, units: Any) -> NDArray[np.float64]:
        if variable not in ("v", "rise"):
            return levels / JUMP_SCALES.get(variable, self.record.scale)
        return levels / float(self.record.per_mv) + float(self.record.asked.inhibitory_mv) * (variable == "v")

    def row(self, most_input: int) -> dict[str, Any]:
        self._lent = layout.table(layout.CONDUCTANCE, [self._numbers | self._state])
        return {"kind": layout.CONDUCTIVE, "size": self.size, "detail": self._lent} | self._inputs(most_input)

    def definition(self) -> dict[str, Any]:
        return {"size": self.size, "neuron": asdict(self.record.asked)}

    def reset(self) -> None:
        super().reset()
        self._state["v"][:] = self.record.rest
