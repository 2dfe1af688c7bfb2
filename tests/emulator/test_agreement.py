"""The whole 256-neuron experiment on each back end."""

import numpy as np
import pytest
from core_networks import random_network, story

from hebbit.emulator.core import Board, CoreShape
from hebbit.emulator.core.simulated_board import simulated_board
from hebbit.lab.experiments import pattern_completion, reproduce
from hebbit.lab.experiments.chip import Chip

pytestmark = pytest.mark.long


def watched(backend, monkeypatch):
    """The checks, and for each of the two chips its digest and all its spikes."""
    chips = []

    def recorded(*arguments, **options):
        chip = Chip(*arguments, **options)
        chips.append((chip.network, chip.network.record_spikes(chip.cells)))
        return chip

    monkeypatch.setattr(pattern_completion, "Chip", recorded)
    findings = reproduce("pattern-completion", quick=True, small=True, backend=backend)
    assert findings.hold
    assert all(len(spikes) > 1000 for _, spikes in chips)
    return findings.checks, [(network.state_digest(), np.asarray(spikes.rows).tolist()) for network, spikes in chips]


def test_pattern_completion_on_rtl(monkeypatch):
    assert watched("rtl", monkeypatch) == watched("native", monkeypatch)


def test_pattern_completion_on_a_simulated_board(monkeypatch):
    """The iCEBreaker's top level has the fewest clocks in a serial bit. The core is larger than that board holds."""
    with simulated_board("icebreaker", CoreShape(recurrent=True, lanes=4)) as port:
        assert watched(Board(port, timeout_s=30), monkeypatch) == watched("native", monkeypatch)


def test_the_other_boards_top_levels():
    for board in "ulx3s", "arty-a7":
        with simulated_board(board) as port:
            assert story(random_network(1, 8), [90, 23, 150], Board(port, timeout_s=30)) == story(
                random_network(1, 8), [90, 23, 150], "native"
            )
