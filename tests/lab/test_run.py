import csv
from pathlib import Path

import numpy as np
import pytest

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes
from hebbit.lab.experiments import reproduce
from hebbit.lab.spike_files import read_spikes

EXAMPLE = Path(__file__).parents[2] / "examples" / "network.toml"
STORED = Path(__file__).with_name("checkpoint_version_1.npz")


def test_a_file_gives_the_same_network_as_python(hebbit):
    Path("in.csv").write_text("id,time_ms\n4,1\n9,2.5\n4,30\n")
    Path("pairs.csv").write_text("Post;Pre;Weight\n1;0;0,6\n0;1;-0,25\n")
    Path("a.toml").write_text("""
        seed = 5
        given.recorded = { file = "in.csv" }
        periodic.clock = { rate_hz = 40, first_ms = 3 }
        lif.cells = { size = 2, bias = [0.9, 1.2] }
        connect.listed = { pre = "recorded", post = "cells", pairs = "pairs.csv", delay_ms = [1, 2] }
        connect.learns = { pre = "clock", post = "cells", weight = 0.3, weights = 1, synapse.ltd.threshold = 1 }
    """)
    network = Network(seed=5)
    recorded = network.given(Spikes([1, 2.5, 30], [4, 9, 4], time_unit="ms"))
    clock, cells = network.periodic(rate_hz=40, first_ms=3), network.lif(2, bias=[0.9, 1.2])
    network.connect(recorded, cells, pairs=([0, 1], [1, 0]), weight=[0.6, -0.25], delay_ms=[1, 2])
    network.connect(clock, cells, weight=0.3, rule=BinaryRule(Half(), Half(threshold=1), weight=1))
    network.run(seconds=0.2)
    done = hebbit("run a.toml --seconds 0.2 --backend native --json").json
    assert (done["state_digest"], done["spikes"]) == (network.state_digest(), cells.spike_count)
    assert done["spikes"] > 5


def test_a_run_goes_on_from_its_checkpoint_and_keeps_its_earlier_files(hebbit):
    whole = hebbit("run --seconds 0.5 --seed 2 --json", EXAMPLE).json
    hebbit("run --seconds 0.2 --seed 2 --out results", EXAMPLE)
    assert (
        hebbit("run results/checkpoint.npz --seconds 0.3 --out results --json").json["state_digest"]
        == whole["state_digest"]
    )
    assert len(read_spikes(Path("results").glob("spikes_cells*.csv"))) == whole["spikes"]
    assert hebbit("run --seconds 0.5 --seed 3 --json", EXAMPLE).json["state_digest"] != whole["state_digest"]
    rows = list(csv.reader(Path("results/record_membrane.csv").read_text().splitlines()))
    assert (rows[0], len(rows)) == (["time_ms", "0", "1"], 201)
    assert len(Path("results/record_membrane_from_0.2s.csv").read_text().splitlines()) == 301
    assert Network.load("results/checkpoint_previous.npz").time_ms == 200
    assert not list(Path("results").glob(".*"))


def test_a_checkpoint_of_format_1_still_opens_and_goes_on_as_the_example_does(hebbit):
    """The stored file is `hebbit run examples/network.toml --seconds 0.2`."""
    resumed = hebbit("run --seconds 0.3 --json", STORED).json
    assert resumed["state_digest"] == hebbit("run --seconds 0.5 --json", EXAMPLE).json["state_digest"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it has no units"),
        ("[lif]\nsize = 3", "needs a name"),
        ("lif.a = { size = 3, tau = 5 }", "[lif.a]: unknown key 'tau'; did you mean 'tau_ms'?"),
        ("lif.a = { tau_ms = 5 }", "size is missing"),
        ("lif.a = { size = 2.5 }", "a: size must be a whole number"),
        ("lif.a = { size = 2, bias = 'high' }", "bias must be numbers"),
        ("lif.'../a' = { size = 2 }", "must be new, and of letters"),
        ("lif.cells.size = 2\nconnect.c = { pre = 'cell', post = 'cells', weight = 1 }", "did you mean 'cells'?"),
        ("lif.a.size = 2\nconnect.c = { pre = 'a', post = 'a', weight = 1, learning = false }", "for plastic synapses"),
        ("lif.a.size = 2\nrecord.r = { of = 'a', variable = 'u' }", "[record.r]: a: unknown variable 'u'"),
        ("given.a = { file = 'none.csv' }", "none.csv: cannot read it"),
        ("lif.a.size = 100000\nconnect.c = { pre = 'a', post = 'a', weight = 1 }", "2^31"),
    ],
)
def test_a_bad_file_is_refused(refused, text, cause):
    Path("a.toml").write_text(text)
    message = refused("run a.toml")
    assert message.startswith("hebbit: a.toml: ")
    assert cause in message


SLOWER = (
    "song-miller-abbott",
    "bcm",
    "dendritic-window",
    "short-term",
    "spike-history",
    "tetanus",
    "learning-equation",
    "gerbil",
)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    "name",
    [
        "synchrony",
        "pattern-completion",
        *(pytest.param(name, marks=pytest.mark.long) for name in SLOWER),
    ],
)
def test_experiments_hold(name, quick, seed, request):
    if (name, seed) == ("gerbil", 4):
        request.applymarker(pytest.mark.xfail(strict=True, reason="a known miss: the peaks spread over 100 µs"))
    assert [check for check in reproduce(name, quick=quick, seed=seed).checks if not check.holds] == []


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["owl", "owl-map"])
def test_the_owl_s_experiments_hold(name, seed):
    assert [check for check in reproduce(name, quick=True, seed=seed).checks if not check.holds] == []


@pytest.mark.parametrize("name", ["synchrony", "pattern-completion"])
def test_an_experiment_fails_without_its_synapses_and_still_draws(hebbit, monkeypatch, name):
    monkeypatch.setattr("hebbit.lab.experiments.chip.WEIGHT", 0)
    done = hebbit(f"reproduce {name} --quick --out results --json")
    assert (done.status, done.json["checks"][0]["holds"]) == (1, False)
    assert Path(f"results/{name}.png").exists()


def test_the_list_of_experiments(hebbit, refused):
    assert "pattern-completion" in hebbit("reproduce").out
    assert "did you mean 'synchrony'" in refused("reproduce synchronise")


def test_learned_bits_go_back_into_a_network(hebbit):
    learned = hebbit("run --seconds 1 --out results --json", EXAMPLE).json["projections"]["from_steady"]
    Path("a.toml").write_text("""
        poisson.a = { size = 100, rate_hz = 10 }
        lif.b.size = 50
        connect.c = { pre = "a", post = "b", weight = 0.1, pairs = "results/weights_from_steady.csv", synapse = {} }
    """)
    loaded = hebbit("run a.toml --seconds 0 --json").json["projections"]["c"]
    assert 0 < loaded["set"] == learned["set"] < loaded["synapses"] == learned["synapses"]


def test_ctrl_c_while_writing_keeps_the_recordings(hebbit, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("hebbit.lab.files.Output.table", interrupted)
    done = hebbit("run --out results", EXAMPLE)
    (kept,) = Path("results").glob("recording-*")
    assert (done.status, kept.name in done.err) == (130, True)
    assert len(np.load(kept / "spikes_cells.npy")) > 100


@pytest.mark.long
def test_the_rtl_runs_all_sixty_repeats_of_the_triplet_protocols(hebbit):
    assert hebbit("reproduce triplet").status == 0


@pytest.mark.parametrize("backend", ["native", "rtl"])
def test_a_trained_network_is_frozen_and_tested_on_other_spikes(hebbit, refused, backend):
    Path("net.toml").write_text(
        """
        [given.input]
        times_ms = [10, 15, 100, 105, 900]
        ids = [7, 9, 7, 9, 9]
        [lif.cell]
        size = 1
        refractory_ms = 10
        [connect.learns]
        pre = "input"
        post = "cell"
        weight = 1
        weights = 1
        synapse = { threshold = 0.5, integrator_bits = 7 }
        """
    )
    # Unit 7 fires the cell, and unit 9 comes 5 ms late, so its bit is cleared, and then only 7 is answered.
    hebbit("run net.toml --seconds 0.2 --out trained")
    Path("test.csv").write_text("id,time_ms\n9,50\n7,51\n7,300\n")
    hebbit(f"run trained/checkpoint.npz --freeze --input input=test.csv --backend {backend} --out tested")
    assert Path("tested/spikes_cell_from_0.2s.csv").read_text() == "id,time_ms\n0,251.0\n0,500.0\n"
    assert Path("tested/weights_learns_from_0.2s.csv").read_text() == Path("trained/weights_learns.csv").read_text()
    assert "not a source of given spikes" in refused("run net.toml --input cell=test.csv")
    assert "the id 1, which is not one" in refused("run net.toml --input", f"input={EXAMPLE.with_name('spikes.csv')}")
