import inspect

import numpy as np
import pytest
from amaranth.sim import Simulator
from core_networks import random_network, story
from trace_rules import random_rule

from hebbit.emulator.core import Board, CoreShape, Rtl
from hebbit.emulator.core.simulated_board import simulated_board
from hebbit.hdl.trace import arithmetic, synapse
from hebbit.hdl.trace.windows import WindowElement
from hebbit.lab.verify import verify
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import Trace, TraceRule, presets, quantise


@pytest.mark.parametrize("seed", range(8))
def test_random_trace_rules_agree_between_model_and_gateware(seed):
    result = verify(quantise(random_rule(seed), tick_ms=1), seed=seed, rounds=1)
    assert result.score.first is None
    assert result.agree


@pytest.mark.parametrize(
    "rule",
    [TraceRule(on_pre="0.01", on_post="-0.01 * w"), TraceRule(post={"r": Trace(60_000, start=600)}, on_pre="1e-5 * r")],
    ids=["no trace, and so no latency", "a slow trace"],
)
def test_rules_at_the_edges_agree(rule):
    assert verify(quantise(rule), rounds=1).score.agree


def test_those_rules_use_every_part_of_the_description():
    records = [quantise(random_rule(seed), tick_ms=1) for seed in range(8)]
    traces, terms = (
        [each for r in records for each in r.traces],
        [each for r in records for side in r.terms for each in side],
    )
    for feature in "table", "nearest", "shared", "start":
        assert any(getattr(each, feature) for each in traces), feature
    assert any(each.partner_shifts for each in terms) and any(each.weight_shift for each in terms)
    assert all(
        any(each) for each in zip(*((*r.delays, r.noise, r.stochastic, not r.random) for r in records), strict=True)
    )


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Mux(over, -1, total)", "total"),
        ("Mux(moved[len(level) :].any(), -1, moved)", "moved"),
        ("(phase + trace.rate)[PHASE_BITS:]", "(phase + 2 * trace.rate)[PHASE_BITS:]"),
        ("word.value[-record.guard :]", "word.value[: record.guard]"),
    ],
    ids=["a trace that wraps", "a weight that wraps", "halving too often", "other random bits"],
)
def test_verify_catches_a_fault_in_the_trace_synapse(good, bad, monkeypatch):
    source, edited = inspect.getsource(arithmetic), type(arithmetic)(arithmetic.__name__)
    assert source.count(good) == 1
    edited.__package__ = arithmetic.__package__
    exec(source.replace(good, bad), vars(edited))
    monkeypatch.setattr(synapse, "arithmetic", edited)
    assert verify(
        quantise(presets.pair(weight_bits=8, trace_bits=8, max_rate_hz=10), tick_ms=1), rounds=1
    ).score.mismatches


@pytest.mark.parametrize(
    ("seed", "lanes", "compact"), [(0, 1, False), (2, 4, False), pytest.param(5, 2, True, marks=pytest.mark.long)]
)
def test_a_core_with_trace_lanes_equals_the_engine(seed, lanes, compact):
    engine, core = (random_network(seed, traced=random_rule(seed, for_core=True)) for _ in range(2))
    backend = Rtl(CoreShape(inputs=128, neurons=32, lanes=lanes, compact=compact, rule=core.projections[0].record))
    assert story(core, [90, 23, 150], backend) == story(engine, [90, 23, 150], "native")


def test_a_board_built_for_a_trace_rule_runs_that_rule_and_no_other():
    engine, core = (random_network(3, traced=presets.triplet()) for _ in range(2))
    with simulated_board(
        "icebreaker", CoreShape(inputs=64, neurons=16, lanes=1, rule=core.projections[0].record)
    ) as port:
        assert story(core, [60], Board(port, timeout_s=30)) == story(engine, [60], "native")
        for other in random_network(3, 7), random_network(3, traced=presets.triplet(tau_y_ms=100)):
            with pytest.raises(InputError, match="given_to_a: the core was built for another trace rule"):
                other.run(ms=1, backend=Board(port, timeout_s=30))


@pytest.mark.parametrize("order", [None, 1, 2])
def test_a_window_element_gives_its_samples(order):
    ages, seen = np.arange(90), []
    samples = 900.3 - 17.21 * ages + (0.0837 * ages**2 if order != 1 else 0)
    element = WindowElement(samples, order)

    async def bench(ports):
        for tick in range(100):
            ports.set(element.tick, 1)
            ports.set(element.start, tick == 2)
            await ports.tick()
            seen.append(ports.get(element.value))

    simulator = Simulator(element)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert np.abs(np.array(seen) - np.r_[0, 0, 0, samples, [0] * 7]).max() < 0.6
