"""One tick of conductance-based neurons."""

from typing import Any

from numpy import int32, uint8

from ...sw_model.compiled import routine
from ...sw_model.conductance.record import SHARE_BITS, SLOW_BITS
from ...sw_model.conductance.steps import excitation, membrane, refilled
from ...sw_model.lif.record import LIMIT
from ...sw_model.lif.steps import decay, dither, lost
from .layout import CONDUCTANCE
from .machine import find_flags, view
from .neurons import narrow_inputs


@routine
def update_conductance(group: Any, now: int) -> None:
    cells, size = view(group.detail, 1, CONDUCTANCE)[0], group.size
    narrow_inputs(group, 2 * size)
    slow = view(cells.slow_adaptation, size, int32)
    if cells.slow_adaptation_rate:
        rate, rounding = int32(cells.slow_adaptation_rate), dither(now, cells.slow_adaptation_shift)
        for unit in range(size):
            slow[unit] -= lost(slow[unit], rate, rounding)
    _membranes(group, cells, now)

    fired = view(group.fired, group.count, int32)
    find_flags(group.flags, group.count, fired)
    v, rise, adaptation = view(cells.v, size, int32), view(cells.rise, size, int32), view(cells.adaptation, size, int32)
    for unit in fired:
        v[unit], rise[unit] = cells.reset, cells.threshold_rise
        adaptation[unit] = min(adaptation[unit] + cells.adaptation_jump, LIMIT)
        slow[unit] = min(slow[unit] + cells.slow_adaptation_jump, LIMIT)
        group.saturations += slow[unit] == LIMIT
    group.touched = False


@routine
def _membranes(group: Any, cells: Any, now: int) -> None:
    """In several short loops, since one long one would run out of vector registers."""
    size, flags, saturations = group.size, view(group.flags, group.size, uint8), int32(0)
    most = int32(cells.most)
    excitatory, inhibitory = view(group.input, size, int32), view(group.input + 4 * size, size, int32)

    ampa, nmda, share = view(cells.ampa, size, int32), view(cells.nmda, size, int32), int32(cells.ampa_share)
    of_ampa = int32(cells.ampa_rate), dither(now, cells.ampa_shift)
    of_nmda = int32(cells.nmda_rate), dither(now, cells.nmda_shift)
    for unit in range(size):
        fast = refilled(ampa[unit], excitatory[unit], *of_ampa)
        lasting = int32(nmda[unit] + decay(int32(fast - nmda[unit]), *of_nmda))
        opened = min(excitation(fast, lasting, share, of_ampa[1][0]), most)
        ampa[unit], nmda[unit], excitatory[unit] = fast, lasting, opened
        saturations = int32(saturations + ((fast == LIMIT) | (opened == most)))

    gaba, adaptation = view(cells.gaba, size, int32), view(cells.adaptation, size, int32)
    slow = view(cells.slow_adaptation, size, int32)
    of_gaba = int32(cells.gaba_rate), dither(now, cells.gaba_shift)
    of_adaptation = int32(cells.adaptation_rate), dither(now, cells.adaptation_shift)
    for unit in range(size):
        shunt = refilled(gaba[unit], inhibitory[unit], *of_gaba)
        adapted = int32(adaptation[unit] - lost(adaptation[unit], *of_adaptation))
        total = min(int32(shunt + adapted + (slow[unit] >> SLOW_BITS)), most)
        gaba[unit], adaptation[unit], inhibitory[unit] = shunt, adapted, total
        saturations = int32(saturations + (total == most))

    v, rise, threshold = view(cells.v, size, int32), view(cells.rise, size, int32), int32(cells.threshold)
    of_v = int32(cells.rest), int32(cells.span), int32(cells.rate), int32(cells.shift), dither(now, SHARE_BITS)
    for unit in range(size):
        v[unit], excitatory[unit], inhibitory[unit] = membrane(v[unit], excitatory[unit], inhibitory[unit], *of_v), 0, 0

    of_rise, count = (int32(cells.threshold_rate), dither(now, cells.threshold_shift)), int32(0)
    for unit in range(size):
        rise[unit] = raised = int32(rise[unit] - lost(rise[unit], *of_rise))
        flags[unit] = fires = v[unit] >= int32(threshold + raised)
        count = int32(count + fires)
    group.count = count
    group.saturations += saturations
