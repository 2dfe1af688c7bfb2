"""One suite for the back ends that run the gateware. The native engine, which has its own oracle, is the reference."""

import re
import signal
from functools import cache

import numpy as np
import pytest
from core_networks import all_at_once, random_network, story

from hebbit.emulator.core import Board, CoreShape, Rtl, backends, rtl_port, stretch
from hebbit.emulator.core.driver import Driver
from hebbit.emulator.core.rtl_port import RtlPort
from hebbit.emulator.core.simulated_board import simulated_board
from hebbit.emulator.network import BinaryRule, Half, Network, Spikes
from hebbit.hdl.board.boards import BOARDS
from hebbit.hdl.core.core import Core
from hebbit.hdl.verilog import convert
from hebbit.lab.experiments.chip import Chip
from hebbit.sw_model.errors import InputError

LENGTHS = [90, 23, 150]
WIDE = CoreShape(inputs=448, neurons=256, recurrent=True, lanes=4, integrator_bits=19)


@pytest.fixture(params=["rtl", "board"])
def backend(request):
    """With the integrators' width that its networks may have: any, or the iCEBreaker's."""
    if request.param == "rtl":
        yield Rtl(WIDE), None
    else:
        with simulated_board() as port:
            yield Board(port, timeout_s=30), 7


@pytest.mark.parametrize("seed", range(10))
def test_random_networks_give_the_engine_s_spikes_and_digest(backend, seed):
    backend, bits = backend
    engine, core = random_network(seed, bits), random_network(seed, bits)
    assert story(core, LENGTHS, backend) == story(engine, LENGTHS, "native")

    plastic = [each for each in engine.projections if hasattr(each, "reached")]
    assert backend.counters["ticks"] == sum(LENGTHS)
    assert backend.counters["saturations"] == sum(getattr(each, "saturations", 0) for each in engine.groups)
    for half in "ltp", "ltd":
        assert backend.counters[f"{half}_reached"] == sum(each.reached[half] for each in plastic)
        assert all(core[each.name].reached[half] in (None, each.reached[half]) for each in plastic)


def test_those_networks_spike_learn_and_saturate():
    networks = [random_network(seed, 7) for seed in range(10)]
    for network in networks:
        network.run(ms=sum(LENGTHS))
    assert sum(network["a"].spike_count > 20 for network in networks) >= 7
    assert sum(min(network.projections[0].reached.values()) > 0 for network in networks) >= 5
    assert sum(network["a"].saturations > 0 for network in networks) >= 2


def test_everything_may_spike_at_once(backend):
    assert story(all_at_once(128), [7], backend[0]) == story(all_at_once(128), [7], "native")
    frozen = all_at_once(128)
    for each in frozen.projections:
        each.learning = False
    backend[0].counters.clear()
    frozen.run(ms=7, backend=backend[0])
    assert backend[0].counters["operations"] == sum(each.events for each in frozen.projections) > 4 * 5 * 128


def test_a_network_may_change_its_back_end_at_any_tick(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(stretch, "_MOST_KEPT", 0)  # and each batch is a stretch of its own
    mixed, plain = random_network(1, backend[1]), random_network(1, backend[1])
    for ms, each in (1, backend[0]), (30, "native"), (0, backend[0]), (300, backend[0]), (2, "native"), (9, backend[0]):
        mixed.run(ms=ms, backend=each)
        mixed.save(tmp_path / "a.npz")
        mixed = Network.load(tmp_path / "a.npz")
    plain.run(ms=342)
    assert mixed.state_digest() == plain.state_digest()


def test_a_run_that_begins_near_the_last_tick_agrees(backend):
    """The dithers and the leak's phases wrap at 2^32."""

    def late():
        network = Network(tick_ms=1)
        cells = network.lif(3, tau_ms=7)
        network.run(ms=2**47 - 2**32 - 40)
        rule = BinaryRule(*[Half(threshold=1.1, leak_per_s=7.3)] * 2, integrator_bits=7)
        network.connect(network.poisson(4, rate_hz=100), cells, rule=rule, weight=0.3).weights = 1
        cells.bias = [1.1, 1.5, 0.2]
        return network

    core, engine = late(), late()
    core.run(ms=100, backend=backend[0])
    engine.run(ms=100)
    assert core.state_digest() == engine.state_digest()
    assert core.projections[0].reached == engine.projections[0].reached != {"ltp": 0, "ltd": 0}


@pytest.mark.parametrize("junk", [2, 3, 4])
def test_junk_in_every_ram_at_power_up_changes_nothing(junk, monkeypatch):
    monkeypatch.setattr(backends, "RtlPort", lambda shape: RtlPort(shape, junk))
    assert story(random_network(2), [60], Rtl(WIDE)) == story(random_network(2), [60], "native")


@pytest.mark.parametrize("compact", [pytest.param(False, marks=pytest.mark.long), True])
def test_no_word_is_used_that_was_read_as_it_was_written(compact, monkeypatch):
    """Synthesis is told that such a read may give anything. Here it gives the inverse."""
    spoilt = []

    def spoiling(component, module):
        def spoil(found):
            spoilt.append(found["memory"])
            return "{start}({enable} && {to} == {at}) ? ~{read} : {read};".format(**found.groupdict())

        return re.sub(
            r"(?s)(?P<start>no_rw_check = 1 \*\)\n  reg [^\n]*?(?P<memory>\w+) \[.*?if \((?P<enable>[^)]*)\)\s*"
            r"(?P=memory)\[(?P<to>[^\n]*?)\] <= .*?<= )(?P<read>(?P=memory)\[(?P<at>[^\n]*)\]);",
            spoil,
            convert(component, module),
        )

    monkeypatch.setattr(rtl_port, "_verilog", cache(lambda shape: spoiling(Core(shape), "hebbit_core")))
    shape = CoreShape(inputs=128, neurons=32, lanes=2, integrator_bits=7, compact=compact)
    assert story(random_network(2, 7), LENGTHS, Rtl(shape)) == story(random_network(2, 7), LENGTHS, "native")
    assert len(set(spoilt)) == 3 * 2 + 5


def test_the_ram_really_holds_junk():
    """The windows are the one memory that reset leaves alone."""
    first, second = (Driver(RtlPort(WIDE, junk)).fetch("windows", range(50))["sample"] for junk in (2, 3))
    assert (first != second).sum() > 45


@pytest.mark.long
def test_a_million_ticks_give_the_same_spikes_and_digest():
    core, engine = random_network(3, most=3), random_network(3, most=3)
    assert story(core, [10**6], "rtl", every_ms=10**5) == story(engine, [10**6], "native", every_ms=10**5)
    assert engine["a"].spike_count > 10**4


def test_two_theta_cycles_of_the_small_chip_agree():
    """`test_agreement.py` runs the whole experiment, on a simulated board too."""
    chips = [Chip(0, small=True, backend=each) for each in ("native", Rtl(WIDE))]
    first, second = (chip.present(chip.patch(7, 7), 2, learning=True) for chip in chips)
    assert np.array_equal(first, second, equal_nan=True)
    assert np.isfinite(first).sum() > 50
    assert chips[0].network.state_digest() == chips[1].network.state_digest()


def test_ctrl_c_keeps_the_ticks_that_were_done():
    core, engine = random_network(3), random_network(3)
    with pytest.raises(KeyboardInterrupt):
        core.run(seconds=10**6, backend=Rtl(WIDE), progress=lambda _: signal.raise_signal(signal.SIGINT))
    engine.run(ms=core.time_ms)
    assert core.time_ms > 0
    assert core.state_digest() == engine.state_digest()


NARROW = BinaryRule(integrator_bits=7)


def small(network, pre="in", post="cells", **options):
    network.connect(network[pre], network[post], name="it", **{"weight": 0.1} | options)


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda n: n.lif(253, name="it"), "257 neurons, and the core 256"),
        (lambda n: n.lif(2, tau_ms=5, name="it"), "not like those of cells"),
        (lambda n: n.lif(2, threshold=[1, 0.9], name="it"), "differ in threshold"),
        (lambda n: small(n, rule=BinaryRule()), "18 bits, and the core's 7; give the rule integrator_bits = 7"),
        (lambda n: small(n, rule=BinaryRule(Half(window_ms=60), integrator_bits=7)), "window_bits = 10"),
        (lambda n: small(n, "cells", delay_ms=1), "takes one tick"),
        (lambda n: small(n, "cells", weight=np.eye(4) + 0.1), "neuron 0 of cells has several weights"),
        (lambda n: (n.connect(n["cells"], n["cells"], weight=1), small(n, "cells")), "also has synapses in cells_to"),
        (lambda n: small(n, post="in", rule=NARROW), "ends on a source"),
        (lambda n: small(n, weight=np.arange(1, 401).reshape(100, 4) / 400), "400 rows, and the core has 256"),
        (
            lambda n: (
                n.connect(n["in"], n["cells"], rule=NARROW, weight=1),
                small(n, rule=BinaryRule(integrator_bits=6)),
            ),
            "not that of in_to_cells",
        ),
    ],
)
def test_what_the_core_cannot_hold_is_refused_by_name(add, message):
    network = Network()
    network.lif(4, name="cells")
    network.given(Spikes([1], [0], time_unit="ms", units=range(100)), name="in")
    add(network)
    with pytest.raises(InputError, match=f"^it: .*{message}"):
        network.run(ms=1, backend=Rtl(BOARDS["icebreaker"].core))
    assert network.time_ms == 0
