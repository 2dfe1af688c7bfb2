import time

import numpy as np
import pytest

from hebbit.emulator.network import Network, ShortTerm
from hebbit.lab import resumable
from hebbit.lab.experiments import orchestrated, reproduce
from hebbit.lab.experiments.assemblies import SETS, cues, receptive_fields, shapes
from hebbit.lab.experiments.presentations import Phase, present
from hebbit.lab.resumable import Resumable
from hebbit.sw_model.trace import presets


def small(seed=0):
    network = Network(tick_ms=1, seed=seed)
    inputs, cells = network.poisson(4, rate_hz=0, name="input"), network.lif(4, name="e")
    network.connect(
        inputs,
        cells,
        pairs=(range(4), range(4)),
        weight=1.5,
        rule=presets.orchestrated(a=0, beta=0, weight=1),
        short_term=ShortTerm(use=1),
    )
    return network


def shown(folder, network=None, progress=None):
    """Two phases."""
    runs, arguments = (
        Resumable(folder, 80, progress),
        (SETS["2018"], Phase(40, 1, 2, 1), list(np.eye(4, dtype=bool)), 300),
    )
    return runs.together(lambda: present(runs, present(runs, network or small(), *arguments)[0], *arguments))[0]


def test_presentations_count_each_cell_during_and_after_its_image(tmp_path):
    result = shown(tmp_path)[1]
    rates = np.array([result.rates(image) for image in range(4)])
    assert rates[:, 0] == pytest.approx(5 + 300 * np.eye(4), rel=0.15, abs=5)
    assert rates[:, 1].mean() == pytest.approx(5, rel=0.2)
    assert (result.assemblies(4) == np.eye(4)).all()


def test_a_run_that_is_cut_short_goes_on_to_the_same_result(tmp_path, monkeypatch, caplog):
    def fail_in_the_second_phase(fraction):
        if fraction > 0.75:
            raise MemoryError

    monkeypatch.setattr(resumable, "SAVE_EVERY_S", 0)
    with pytest.raises(MemoryError):
        shown(tmp_path, progress=fail_in_the_second_phase)
    shown(tmp_path, small(seed=1))
    assert len(list(tmp_path.iterdir())) == 2 and not caplog.messages

    (resumed, again), (network, first) = shown(tmp_path), shown(tmp_path)
    assert [message[:18] for message in caplog.messages] == ["Going on from 40 s", "Going on from 62 s"]
    assert resumed.state_digest() == network.state_digest()
    assert (again.counts == first.counts).all() and (again.spikes == first.spikes).all()
    assert not list(tmp_path.iterdir())


def test_when_one_job_fails_the_other_saves_and_ends(tmp_path):
    runs = Resumable(tmp_path, 10**9)
    with pytest.raises(ZeroDivisionError):
        runs.together(
            lambda: runs.run(small(), seconds=10**9, group="e", observe=lambda *_: None),
            lambda: time.sleep(0.1) or 1 / 0,
        )
    assert Network.load(next(tmp_path.iterdir())).time_ms > 0


def test_the_images_and_receptive_fields():
    sizes = [shape.sum() for shape in shapes().values()]
    assert 800 < min(sizes) <= max(sizes) < 1000
    assert all((one & other).sum() > 80 for one in shapes().values() for other in shapes().values())
    halves = [
        cue.sum() / size for size, first in zip(sizes, range(0, 16, 4), strict=True) for cue in cues(0)[first:][:2]
    ]
    assert 0.45 < min(halves) <= max(halves) <= 0.5
    assert len(receptive_fields(0)[0]) / 4096 == pytest.approx(176, rel=0.02)


def test_the_whole_experiment_fails_and_still_draws_if_it_has_no_time_to_learn(hebbit, monkeypatch):
    monkeypatch.setattr(orchestrated, "QUICK", [Phase(2, 0.2, 0.2, 0.2), Phase(1, 0.2, 0.2, 0)])
    monkeypatch.setattr(orchestrated, "RUNAWAY", Phase(1, 0.2, 0.2, 0.2))
    done = hebbit("reproduce orchestrated --quick --json --out out")
    assert done.status == 1
    assert [check["holds"] for check in done.json["checks"][:3]] == [True, True, False]


@pytest.mark.long
@pytest.mark.parametrize(("parameters", "seed"), [("2018", 0), ("2018", 1), ("2018", 2)])
def test_memories_form(parameters, seed, tmp_path):
    findings = reproduce("orchestrated", quick=True, seed=seed, parameters=parameters, folder=tmp_path)
    assert [check for check in findings.checks if not check.holds] == []
