"""The exported core under cocotb. Its RAM starts as X under Icarus; `test_backends.py` starts it as junk."""

from functools import partial
from itertools import product
from pathlib import Path

import pytest
from axi_bench import Blocking, OnAxi, axi_design
from core_networks import all_at_once
from core_scenes import burst_story, misuse, random_story

from hebbit.emulator.core import CoreShape
from hebbit.emulator.cosim.simulation import simulation


@pytest.mark.parametrize(
    ("sim", "lanes"),
    [
        *product(["icarus"], [1, 4]),
        pytest.param("icarus", 32, marks=pytest.mark.long),
        ("verilator", 4),
        *(pytest.param("verilator", lanes, marks=pytest.mark.long) for lanes in (1, 32)),
    ],
)
def test_the_core_equals_the_engine_through_its_axi_ports(sim, lanes, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
    size = max(lanes, 16)
    shape = CoreShape(inputs=size, neurons=size, recurrent=True, lanes=lanes, integrator_bits=6, window_bits=5)
    steps = [
        Blocking(random_story, (lanes + number,), gaps, stalls)
        for number, (gaps, stalls) in enumerate(product([0, 0.5], [0, 0.6]))
    ]
    steps += [Blocking(burst_story, (size,), 0.3, 0.9)]
    with simulation(axi_design(shape), sim) as rtl:
        ((misused, *stories),) = rtl.run([OnAxi([partial(misuse, shape=shape), *steps])])

    assert stories == [step.function("native", *step.arguments) for step in steps]
    assert misused == {
        "after reset": [20, 63, 1_000_000, 0],
        "window": [0, 4, 16, 0],
        "refused": [True, True, True, True, False],
        "limited": [0, size - 1, 2 * size],
        "fired": [[2], [], [2], []],
        "counted": [4, 2, 3],
    }


def test_that_burst_has_everything_spiking_at_once():
    network = all_at_once(16)
    spikes = network.record_spikes(network["a"])
    network.run(ms=7)
    assert spikes.counts_before([1, 2]).tolist() == [16, 32]
    assert network["a"].saturations
