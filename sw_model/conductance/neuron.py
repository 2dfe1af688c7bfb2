"""The conductance-based adaptive neuron in physical units. Conductances are in units of the leak's.

    tau dv/dt = (rest - v) + g_exc (excitatory - v) + (g_gaba + g_adaptation + g_slow) (inhibitory - v)
    g_exc = ampa_share g_ampa + (1 - ampa_share) g_nmda        tau_nmda dg_nmda/dt = g_ampa - g_nmda

The other conductances, and the threshold's rise, decay. The defaults are the excitatory cells of Zenke, Agnes and
Gerstner 2015 (Nat Commun 6:6922), as their 2018 simulation has them.
"""

from dataclasses import dataclass, fields
from typing import Any

from ..errors import InputError
from ..quantities import exact, non_negative, positive

RECEPTORS = ("excitatory", "inhibitory")


@dataclass(frozen=True, kw_only=True)
class Conductance:
    """An excitatory spike adds its weight to g_ampa, and an inhibitory one to g_gaba.

    The neuron fires at v >= `threshold_mv` + the rise. Then v goes to `reset_mv`, the rise is set to
    `threshold_rise_mv`, and `adaptation` and `slow_adaptation` are added to their conductances. v stays between the two
    reversal potentials.
    """

    tau_ms: Any = 20
    rest_mv: Any = -70
    reset_mv: Any = -70
    threshold_mv: Any = -50
    excitatory_mv: Any = 0
    inhibitory_mv: Any = -80
    ampa_share: Any = 1 / 6
    tau_ampa_ms: Any = 5
    tau_nmda_ms: Any = 100
    tau_gaba_ms: Any = 10
    threshold_rise_mv: Any = 100
    tau_threshold_ms: Any = 5
    adaptation: Any = 0.1
    tau_adaptation_ms: Any = 100
    slow_adaptation: Any = 0
    tau_slow_adaptation_ms: Any = 20_000

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            signed = name.endswith("_mv") and name != "threshold_rise_mv"
            read = positive if name.endswith("_ms") else exact if signed else non_negative
            vars(self)[name] = read(getattr(self, name), name)
        low, high = self.inhibitory_mv, self.excitatory_mv
        if not (low <= self.reset_mv < self.threshold_mv < high and low <= self.rest_mv <= high):
            raise InputError(
                "reset_mv must be below threshold_mv, and they and rest_mv between inhibitory_mv and excitatory_mv"
            )
        if self.ampa_share > 1 or self.threshold_rise_mv > 1.5 * (high - low):
            raise InputError("ampa_share may be at most 1, and threshold_rise_mv 1.5 times the range of v")
