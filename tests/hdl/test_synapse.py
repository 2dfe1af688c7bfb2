"""The exported Verilog under cocotb, against the plain oracle."""

import numpy as np
import pytest
from oracles import PlainSynapse

from hebbit.emulator.binary.design import synapse_design
from hebbit.emulator.cosim.design import Design
from hebbit.emulator.cosim.simulation import simulation
from hebbit.emulator.cosim.vectors import Vectors, spike_vectors
from hebbit.hdl.binary import LATENCY, port_values, synapse_verilog
from hebbit.sw_model.binary import BinaryRule, Half, quantise


def play(design, sim, *jobs):
    with simulation(design, sim) as rtl:
        return [[tuple(design.response.unpack(bits).values()) for bits in job] for job in rtl.run(jobs)]


@pytest.mark.parametrize(("bits", "tunable"), [(None, False), (6, False), (None, True)])
def test_every_clock_with_gaps_loads_and_freezes(sim, bits, tunable):
    halves = Half(window_ms=9, threshold=2.5, leak_per_s=30), Half(window_ms=14, threshold=1.7, leak_per_s=45)
    record = quantise(BinaryRule(*halves, weight=1, integrator_bits=bits), tick_ms=1)
    chances = {"tick": 0.8, "pre": 0.2, "post": 0.2, "freeze": 0.1, "load": 0.01, "load_state": 0.5}
    random = np.random.default_rng(1)
    columns = {name: np.r_[False, random.random(4000) < chance] for name, chance in chances.items()}
    columns["rst"] = np.arange(4001) == 0
    if tunable:
        columns |= {name: np.full(4001, value) for name, value in port_values(record).items()}

    plain, expected = PlainSynapse(record), []
    for tick, pre, post, freeze, load, load_state in zip(*(columns[name] for name in chances), strict=True):
        if tick:
            plain.tick(pre, post, freeze)
        if load:
            plain.state = load_state
        expected.append((plain.state, plain.level["ltp"], plain.level["ltd"]))

    design = synapse_design(record, tunable=tunable)
    (actual,) = play(design, sim, Vectors.of(design, columns))
    assert actual[LATENCY:] == expected[:-LATENCY]
    assert min(plain.events.values()) > 20


def test_no_long_gap_is_taken_for_a_short_one():
    design = synapse_design(quantise())
    gaps = [10, *(2**power + 10 for power in range(8, 20))]
    jobs = [spike_vectors(design, np.array([0, gap]), np.array([1, 0]), np.array([0, 1])) for gap in gaps]
    assert [readings[-1] for readings in play(design, "icarus", *jobs)] == [(0, 190**2, 0)] + [(0, 0, 0)] * 12


def test_parameter_ports_that_do_not_match_never_wrap():
    record = quantise(BinaryRule(Half(window_ms=10, leak_per_s=0)), tick_ms=1)
    design = synapse_design(record, tunable=True)
    ticks = np.arange(30)
    columns = {name: np.full(30, value) for name, value in (port_values(record) | {"ltp_peak": 30}).items()}
    columns |= {"rst": ticks == 0, "tick": ticks > 0, "pre": ticks == 1, "post": ticks > 0}
    assert play(design, "icarus", Vectors.of(design, columns))[0][-1][1] == 30 + (30 - 19)


def test_the_board_wrapper_counts_each_rising_edge_once(sim):
    record = quantise(BinaryRule(Half(leak_per_s=0)))
    design = Design.of(synapse_verilog(record, clock_mhz=0.125))  # 12.5 clocks a tick

    def pulses(pre, post):
        clocks = np.arange(2000)
        high = [
            np.any([(start <= clocks) & (clocks < start + length) for start, length in pin], axis=0)
            for pin in (pre, post)
        ]
        return Vectors.of(design, {"rst": clocks < 4, "pre": high[0], "post": high[1]})

    short, long, twice, held = play(
        design,
        sim,
        pulses([(105, 2)], [(105 + 1250, 2)]),
        pulses([(105, 1500)], [(105 + 1250, 300)]),
        pulses([(103, 2), (107, 2)], [(105 + 1250, 2)]),
        pulses([(0, 500)], [(105 + 1250, 2)]),
    )
    assert short[-1] == long[-1] == (0, (200 - 100) ** 2, 0, 0)
    assert twice[-1] == (0, (200 - 100) ** 2, 0, 1)
    assert held[-1] == (0, 0, 0, 0)
