"""One bin of spike-history neurons. Their arrays are [lag or tau][neuron], so that loops over neurons vectorise."""

from typing import Any

from numpy import int16, int32, int64

from ...sw_model.compiled import kernel, routine, step
from ...sw_model.draws import hashed
from ...sw_model.history.steps import threshold
from ...sw_model.lif.steps import decay, dither, saturate
from ...sw_model.trace.record import SALT_STEPS, TICK_STEP
from ...sw_model.trace.steps import product
from .layout import HISTORY
from .machine import ENDLESS, view


@routine
def update_history(group: Any, now: int) -> None:
    cells, size, group.count = view(group.detail, 1, HISTORY)[0], group.size, 0
    if now % cells.every:
        return
    number, count = now // cells.every, 0
    group.saturations += _potentials(cells, size, group.wide_input, number)
    y, fired = view(cells.y, size, int32), view(group.fired, size, int32)
    logarithms, word = view(cells.logarithms, ENDLESS, int64), cells.salt + (number & 0xFFFFFFFF) * TICK_STEP
    for unit in range(size):
        fired[count] = unit
        count += y[unit] > threshold(hashed(word + unit * SALT_STEPS[1]), cells.nonlinearity, cells.point, logarithms)
    group.count = count
    group.saturations += _remember(cells, size, fired[:count], number)


@kernel
def run_alone(groups: Any, bins: int, counts: Any) -> None:
    for number in range(bins):
        update_history(groups[0], number)
        for unit in view(groups[0].fired, groups[0].count, int32):
            counts[unit] += 1


@kernel
def follow(table: Any, inputs: int, spikes: Any, fired: Any, potentials: Any) -> None:
    """The potentials in each bin, had the neurons fired these counts of `spikes`."""
    cells, size = table[0], spikes.shape[1]
    for number in range(len(spikes)):
        _potentials(cells, size, inputs, number)
        count = 0
        for unit in range(size):
            potentials[number, unit] = view(cells.y, size, int32)[unit]
            for _ in range(spikes[number, unit]):
                fired[count], count = unit, count + 1
        _remember(cells, size, fired[:count], number)


@kernel
def count_words(table: Any, potentials: Any, counts: Any) -> None:
    """For each potential, how many of the 2^32 random words would make the neuron fire."""
    cells = table[0]
    logarithms = view(cells.logarithms, ENDLESS, int64)
    for index in range(len(potentials)):
        low, high = 0, 1 << 32
        while low < high:
            middle = low + high >> 1
            fires = potentials[index] > threshold(middle, cells.nonlinearity, cells.point, logarithms)
            low, high = (middle + 1, high) if fires else (low, middle)
        counts[index] = low


@routine
def _potentials(cells: Any, size: int, inputs: int, number: int) -> int:
    """Returns how many inputs saturated."""
    taps, channels, y = cells.taps, cells.channels, view(cells.y, size, int32)
    recent, stimulus = view(cells.recent, channels * taps, int32), view(cells.stimulus, ENDLESS, int16)
    for place in range(channels * taps - 1, 0, -1):
        recent[place] = recent[place - 1]
    for channel in range(channels):
        recent[channel * taps] = stimulus[(number - cells.since) % cells.bins * channels + channel]

    bias, arrived, synaptic = (
        view(cells.bias, size, int64),
        view(inputs, size, int64),
        view(cells.synaptic, size, int32),
    )
    rising, rise_rounding = view(cells.rising, size, int32), dither(number, cells.rise_shift)
    drive, saturations, rounding = 0, 0, dither(number, cells.input_shift)
    for unit in range(size):
        if unit < cells.filters:
            weights, drive = view(cells.filter + 8 * unit * len(recent), len(recent), int64), 0
            for place in range(len(recent)):
                drive += weights[place] * recent[place]
        if cells.rise_rate:
            flow = decay(rising[unit], int32(cells.rise_rate), rise_rounding)
            (rising[unit], saturated), arrived[unit] = saturate(rising[unit] - flow + arrived[unit]), flow
            saturations += saturated
        left = synaptic[unit] - decay(synaptic[unit], int32(cells.input_rate), rounding) if cells.input_rate else 0
        synaptic[unit], saturated = saturate(left + arrived[unit])
        y[unit], arrived[unit] = bias[unit] + product(drive, 1, cells.filter_shift) + synaptic[unit], 0
        saturations += saturated
    if cells.lags:
        due = view(cells.ahead + 4 * size * (number % cells.lags), size, int32)
        for unit in range(size):
            y[unit], due[unit] = y[unit] + due[unit], 0
    for tau in range(cells.taus):
        traces = view(cells.traces + 4 * size * tau, size, int32)
        for unit in range(size):
            y[unit] += traces[unit]
    return saturations


@routine
def _remember(cells: Any, size: int, fired: Any, number: int) -> int:
    """Add the kernels of the neurons that `fired`. Returns how many traces saturated."""
    for lag in range(cells.lags if len(fired) else 0):
        slot = view(cells.ahead + 4 * size * ((number + 1 + lag) % cells.lags), size, int32)
        _add(slot, cells.kernel, lag, cells.kernel_rows, cells.kernel_columns, fired)
    saturations, added, decays = 0, view(cells.added, size, int64), view(cells.decays, ENDLESS, int64)
    for tau in range(cells.taus):
        traces, rate = view(cells.traces + 4 * size * tau, size, int32), int32(decays[2 * tau])
        rounding = dither(number, decays[2 * tau + 1])
        _add(added, cells.amplitudes, tau, cells.amplitude_rows, cells.amplitude_columns, fired)
        for unit in range(size):
            traces[unit], saturated = saturate(traces[unit] - decay(traces[unit], rate, rounding) + added[unit])
            saturations, added[unit] = saturations + saturated, 0
    return saturations


@step
def _add(totals: Any, kernels: int, lag: int, rows: int, columns: int, fired: Any) -> None:
    """`kernels` are [lag][pre][post]. One row serves all, and one column is the neuron's own."""
    for place in range(len(fired)):
        pre = fired[place]
        row = view(kernels + 8 * columns * (lag * rows + (pre if rows > 1 else 0)), columns, int64)
        for post in range(columns):
            totals[post if columns > 1 else pre] += row[post]
