"""Spike-history neurons. `HistoryRecord` says what they must give."""

from collections.abc import Iterable

import numpy as np
from amaranth import Cat, Const, Mux, Signal, Value, signed
from amaranth.lib.wiring import In, Out
from numpy.typing import NDArray

from ...sw_model.errors import InputError
from ...sw_model.history.neuron import for_all_pairs
from ...sw_model.history.record import MANTISSA_BITS, POTENTIAL_BITS, STIMULUS_BITS, HistoryRecord
from ...sw_model.lif.record import LIMIT
from ...sw_model.quantities import show
from ...sw_model.trace.record import SALT_STEPS, TICK_STEP
from ..draws import counter, hashed
from ..flow import Generated, Timed, latest, rounded, tree_sum
from ..standalone import PORTS
from ..verilog import Export, check_module_name, export, parameter_table, tick_timing
from .decay import Decaying

MAX_NEURONS, MAX_WEIGHTS = 32, 5000
_LEVEL = signed(LIMIT.bit_length() + 1)


class HistoryNeurons(Generated):
    """Coupled neurons, which can take a bin on every clock. A bin's results show `latency` clocks after its edge.

    The filters and the random thresholds are pipelines. In the last clock y is added up and compared, and the spikes
    are added to the kernels' chains and traces, with no multiplier but the traces' decay. Traces and inputs saturate.

    Inputs, read when `tick` is high: `salt`, `stimulus_K` for each channel, and `input_N` for each neuron.
    Outputs: `spikes`, with a bit for each neuron, and `y_N`.
    """

    tick: Signal
    salt: Signal
    spikes: Signal

    def __init__(self, record: HistoryRecord) -> None:
        self._record, self._size, channels = record, record.asked.size, record.asked.channels
        super().__init__(
            {"tick": In(1), "salt": In(32)}
            | {f"stimulus_{channel}": In(signed(STIMULUS_BITS)) for channel in range(channels)}
            | {f"input_{unit}": In(_LEVEL) for unit in range(self._size)}
            | {"spikes": Out(self._size)}
            | {f"y_{unit}": Out(signed(POTENTIAL_BITS)) for unit in range(self._size)}
        )

    def _build(self) -> int:
        m, flow, record, units = self._m, self._flow, self._record, range(self._size)
        recent, clock = self._recent(), counter(m, self.tick, TICK_STEP, name="clock")
        filtered = [self._filtered(weights.ravel().tolist(), recent) for weights in record.filter]
        thresholds = [self._threshold(self.salt + clock + unit * SALT_STEPS[1]) for unit in units]
        last = latest([*filtered, *thresholds]) or 0
        ticking, fired = flow.at(Timed(self.tick, 0), last), Signal(self._size)
        arithmetic = Decaying(m, ticking)
        tables, amplitudes = (for_all_pairs(each, self._size) for each in (record.kernel, record.amplitudes))

        def added(weights: NDArray) -> Iterable[Value]:
            return (Mux(fired[pre], weight, 0) for pre, weight in enumerate(weights.tolist()) if weight)

        updates = [self.spikes.eq(fired)]
        for unit in units:
            ahead: Value = Const(0)  # what earlier spikes add to this bin, at the end of a chain through later bins
            for lag in reversed(range(tables.shape[2])):
                most, later = int(np.abs(tables[:, unit, lag:]).sum()), ahead
                ahead = Signal(range(-most, most + 2), name=f"ahead_{unit}_{lag}")
                updates.append(ahead.eq(tree_sum([later, *added(tables[:, unit, lag])])))
            traces = [Signal(_LEVEL, name=f"trace_{unit}_{number}") for number in range(len(record.decays))]
            for trace, decay, weights in zip(traces, record.decays, amplitudes[:, unit].T, strict=True):
                total = tree_sum([trace - arithmetic.lost(trace, decay), *added(weights)])
                updates.append(trace.eq(arithmetic.clamped(total)))
            synaptic = flow.at(Timed(getattr(self, f"input_{unit}"), 0), last)
            if record.input_rise:
                rising = Signal(_LEVEL, name=f"rising_{unit}")
                arriving, synaptic = synaptic, arithmetic.lost(rising, record.input_rise)
                updates.append(rising.eq(arithmetic.clamped(rising - synaptic + arriving)))
            if record.input_decay:
                before = Signal(_LEVEL, name=f"synaptic_{unit}")
                synaptic = arithmetic.clamped(before - arithmetic.lost(before, record.input_decay) + synaptic)
                updates.append(before.eq(synaptic))
            drive = flow.at(filtered[unit % len(filtered)], last) + int(record.bias[unit])
            y = arithmetic.named("y", tree_sum([drive, synaptic, ahead, *traces]))
            m.d.comb += fired[unit].eq(y > flow.at(thresholds[unit], last))
            updates.append(getattr(self, f"y_{unit}").eq(y))
        with m.If(ticking):
            m.d.sync += updates
        return last

    def _recent(self) -> list[Timed]:
        """The stimulus at each lag, one channel after another."""
        recent = []
        for channel in range(self._record.asked.channels):
            taps = [getattr(self, f"stimulus_{channel}")]
            for lag in range(1, self._record.filter.shape[2]):
                taps.append(Signal(signed(STIMULUS_BITS), name=f"stimulus_{channel}_lag_{lag}"))
                with self._m.If(self.tick):
                    self._m.d.sync += taps[-1].eq(taps[-2])
            recent += [Timed(tap, 0) for tap in taps]
        return recent

    def _filtered(self, weights: list[int], recent: list[Timed]) -> Timed:
        flow = self._flow
        parts = [
            flow.apply("tap", lambda each, weight=weight: each * weight, tap)
            for weight, tap in zip(weights, recent, strict=True)
            if weight
        ] or [Timed(Const(0))]
        while len(parts) > 1:
            parts = [flow.total("taps", parts[first : first + 4]) for first in range(0, len(parts), 4)]
        return flow.apply("filtered", lambda each: rounded(each, self._record.filter_shift, 30), parts[0])

    def _threshold(self, seed: Value) -> Timed:
        flow, nonlinearity = self._flow, self._record.asked.nonlinearity
        word = hashed(flow, flow.apply("seed", lambda each: each[:32], Timed(seed, 0)))
        if nonlinearity == "linear":
            return Timed(word.value[-self._record.point :], word.at)
        if nonlinearity == "exponential":
            return self._log2(word)
        return flow.apply("log_odds", lambda a, b: a - b, self._log2(word), self._log2(Timed(~word.value, word.at)))

    def _log2(self, word: Timed) -> Timed:
        """The word is shifted up by 16, 8, 4, 2 and 1, wherever that loses nothing, until its top bit is set."""
        flow, shifts = self._flow, list[Timed]()
        for size in 16, 8, 4, 2, 1:
            shifts.insert(0, Timed(word.value[-size:] == 0, word.at))
            word = flow.apply("aligned", lambda each, up, n=size: Mux(up, each << n, each)[:32], word, shifts[0])
        mantissa = Timed(word.value[31 - MANTISSA_BITS : 31], word.at)
        fraction = flow.lookup("fraction", self._record.logarithms.tolist(), mantissa)
        point = self._record.point
        return flow.apply("log2", lambda low, *zeros: Cat(low[:point], ~Cat(zeros), 1).as_signed(), fraction, *shifts)


def history_verilog(record: HistoryRecord, *, module: str = "hebbit_neuron") -> Export:
    check_module_name(module)
    neuron = record.asked
    kernels = sum(each.shape[1] * each.shape[2] for each in (record.filter, record.kernel, record.amplitudes))
    if neuron.size > MAX_NEURONS or neuron.size * kernels > MAX_WEIGHTS:
        raise InputError(
            f"that is {neuron.size:,} neurons and {neuron.size * kernels:,} weights, and one block may have "
            f"{MAX_NEURONS} and {MAX_WEIGHTS:,}; a sum of exponentials takes fewer weights than a table"
        )
    block = HistoryNeurons(record)
    notes = [
        "Each neuron fires with the chance f(y), where y = bias + filtered stimulus + kernels of spikes + input.",
        *parameter_table(record),
        *tick_timing(record.tick_ms, block.latency),
    ]
    ports = PORTS | {"salt": "seeds the random numbers; a population in the emulator has its own as `salt`"}
    ports["spikes"] = "bit n is high if neuron n fired in the bin"
    means, ranges = (np.resize(each, neuron.channels) for each in (neuron.stimulus_mean, neuron.stimulus_range))
    for channel, (mean, reach) in enumerate(zip(means, ranges, strict=True)):
        ports[f"stimulus_{channel}"] = f"signed: (x - {show(mean)}) / {show(reach)} * 32767, to the nearest"
    for unit in range(neuron.size):
        ports[f"input_{unit}"] = f"signed, within {LIMIT}: the levels that synapses add to y; tie low if unused"
        ports[f"y_{unit}"] = "signed: y in the bin, in levels"
    return export(block, module, title="spike-history neurons", ports=ports, notes=notes, latency=block.latency)
