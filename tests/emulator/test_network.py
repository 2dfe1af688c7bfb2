import math
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes, recorders
from hebbit.sw_model.errors import InputError


def test_a_membrane_follows_its_equation():
    network, tau = Network(), np.array([2, 20, 200])
    cells = network.lif(3, tau_ms=tau, rest=-70, threshold=-50, bias=15, v=-80)
    trace = network.record(cells, "v", every_ms=1)
    network.run(ms=500)
    assert trace.values == pytest.approx(-55 - 25 * np.exp(-(trace.times_ms[:, None] + 0.1) / tau), abs=0.05)


def test_the_firing_rate_and_the_refractory_period():
    network = Network()
    spikes = network.record_spikes(network.lif(2, bias=[1.5, 1000], refractory_ms=2))
    network.run(seconds=1)
    assert np.diff(spikes.times_ms[spikes.ids == 0]) == pytest.approx(2 + 20 * math.log(3), abs=0.11)
    assert np.diff(spikes.times_ms[spikes.ids == 1]) == pytest.approx(2)


def test_a_synaptic_current_gives_a_difference_of_exponentials():
    network = Network()
    cell = network.lif(1, tau_syn_ms=5)
    network.connect(network.given(Spikes([0], time_unit="ms")), cell, weight=0.5)
    trace = network.record(cell, "v")
    network.run(ms=100)
    t = trace.times_ms
    assert trace.values[:, 0] == pytest.approx(0.5 * 20 / 15 * (np.exp(-t / 20) - np.exp(-t / 5)), abs=0.002)


def test_a_membrane_fires_at_the_threshold_and_not_one_below():
    network = Network()
    cells = network.lif(3, tau_ms=None)
    network.connect(network.periodic(rate_hz=1), cells, weight=[[0.999999, 1, 1.000001]])
    spikes = network.record_spikes(cells)
    network.run(ms=1)
    assert spikes.ids.tolist() == [1, 2]


@pytest.mark.parametrize("tau_ms", [0.01, 1, 1000])
def test_a_membrane_comes_all_the_way_to_rest(tau_ms):
    network = Network()
    cells = network.lif(2, tau_ms=tau_ms, v=[-8.388607, 0.999999])
    network.run(seconds=10**7)  # which it could not, tick by tick
    assert cells.v.tolist() == [0, 0]


def test_poisson_spikes_have_the_rates_and_intervals_asked_for():
    network = Network(seed=3)
    steady = network.record_spikes(network.poisson(3, rate_hz=[0, 40, 10_000]))
    changing = network.record_spikes(source := network.poisson(200, rate_hz=[5, 50, 0], every_ms=100))
    network.run(seconds=30)
    counts = np.bincount(steady.ids, minlength=3)
    assert (counts[0], counts[2]) == (0, 300_000)
    assert stats.kstest(np.diff(steady.times_ms[steady.ids == 1]), "expon", args=(0, 25)).pvalue > 0.01
    assert np.bincount((changing.times_ms // 100 % 3).astype(int), minlength=3) / 2000 == pytest.approx(
        [5, 50, 0], rel=0.04
    )
    before, source.rate_hz = source.spike_count, [100]
    network.run(seconds=1)
    assert source.spike_count - before == pytest.approx(20_000, rel=0.03)


def test_draws_depend_on_the_seed_and_the_name_alone():
    def drawn(seed, others):
        network = Network(seed=seed)
        for _ in range(others):
            network.poisson(5, rate_hz=1)
        cells = network.lif(300, name="cells")
        return np.array(network.connect(cells, cells, probability=0.1, autapses=False, weight=0.1).pairs)

    pre, post = drawn(1, 0)
    assert np.array_equal([pre, post], drawn(1, 2))
    assert not np.array_equal([pre, post], drawn(2, 0))
    assert len(pre) == pytest.approx(0.1 * 300 * 299, rel=0.04)
    assert np.bincount(post).var() == pytest.approx(299 * 0.1 * 0.9, rel=0.25)
    assert (pre != post).all()


def test_lists_keep_their_order_and_matrices_their_values():
    network = Network()
    source, cells = network.periodic(2, rate_hz=1), network.lif(3, tau_ms=None)
    listed = network.connect(source, cells, pairs=([1, 0, 1], [2, 1, 0]), weight=[0.1, 0.2, -0.3])
    network.connect(source, cells, matrix=sparse.csr_array([[0, 0, 0.01], [0.02, 0, 0]]))
    watched = network.record(listed, "weights", only=[0, 2])
    network.run(ms=0.1)
    assert cells.v.tolist() == [-0.28, 0.2, 0.11]
    assert (listed.weights.tolist(), listed.pairs[1].tolist()) == ([0.1, 0.2, -0.3], [2, 1, 0])
    assert watched.values.tolist() == [[0.1, -0.3]]


def learning_network():
    network = Network(seed=1)
    cells = network.lif(20, name="cells", bias=0.9, tau_syn_ms=2, refractory_ms=3)
    network.connect(
        network.poisson(30, rate_hz=40),
        cells,
        rule=BinaryRule(Half(threshold=2), weight=1),
        weight=0.05,
        delay_ms=3,
        name="learns",
    )
    network.run(seconds=0.5)
    return network


def test_frozen_synapses_keep_all_that_they_learned_and_spikes_still_flow():
    network = learning_network()
    synapses, spikes = network["learns"], network["cells"].spike_count
    before = [synapses.weights, synapses.levels("ltp"), synapses.levels("ltd")]
    synapses.learning = False
    network.run(seconds=1)
    assert np.array_equal(before, [synapses.weights, synapses.levels("ltp"), synapses.levels("ltd")])
    assert 0 < synapses.weights.mean() < 1
    assert network["cells"].spike_count > spikes + 100


def test_resetting_activity_keeps_only_the_weights():
    network, fresh = learning_network(), Network()
    network.reset_activity()
    synapses = fresh.connect(fresh.poisson(30, rate_hz=0), fresh.lif(20, tau_syn_ms=2), rule=BinaryRule(), weight=0.05)
    synapses.weights = network["learns"].weights
    assert network.state_digest() == fresh.state_digest()


def test_recordings_stream_to_files_that_numpy_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(recorders, "_TAPE_BYTES", 2000)
    network = learning_network()
    kept = network.record_spikes(network["cells"]), network.record(network["learns"], "weights", every_ms=7)
    network.record_spikes(network["cells"], path=tmp_path / "spikes.npy")
    network.record(network["learns"], "weights", every_ms=7, path=tmp_path / "bits.npy")
    before = network["cells"].spike_count
    network.run(seconds=2)
    assert np.array_equal(np.load(tmp_path / "spikes.npy"), kept[0].rows)
    assert len(kept[0]) == network["cells"].spike_count - before > 250
    assert np.array_equal(np.load(tmp_path / "bits.npy")["values"], kept[1].values)
    assert kept[1].times_ms.tolist() == list(range(504, 2500, 7))
    with pytest.raises(InputError, match="File exists"):
        network.record_spikes(network["cells"], path=tmp_path / "spikes.npy")


def test_ctrl_c_leaves_a_state_that_goes_on_exactly(tmp_path):
    network = learning_network()
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        network.run(seconds=10**6)
    network.save(tmp_path / "a.npz")
    resumed, unbroken = Network.load(tmp_path / "a.npz"), learning_network()
    resumed.run(seconds=1)
    unbroken.run(ms=resumed.time_ms - 500)
    assert resumed.state_digest() == unbroken.state_digest()


def test_a_damaged_checkpoint_is_refused_or_gives_the_same_state(tmp_path):
    network, path = learning_network(), tmp_path / "a.npz"
    network.save(path)
    whole, refusals = path.read_bytes(), 0
    flipped = (whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :] for at in range(0, len(whole), 97))
    for content in b"", b"hello", whole[: len(whole) // 2], *flipped:
        path.write_bytes(content)
        try:
            assert Network.load(path).state_digest() == network.state_digest()
        except InputError as error:
            refusals += "a.npz: it is damaged" in str(error)
    assert refusals > len(whole) // 97 * 0.8


def test_a_checkpoint_from_a_later_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("hebbit.emulator.network.checkpoint.FORMAT_VERSION", 2)
        learning_network().save(tmp_path / "a.npz")
    with pytest.raises(InputError, match="version 2"):
        Network.load(tmp_path / "a.npz")


def test_a_failed_save_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def full_disk(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    network = learning_network()
    network.save(tmp_path / "a.npz")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(InputError, match="No space"):
        network.save(tmp_path / "a.npz")
    assert Network.load(tmp_path / "a.npz").state_digest() == network.state_digest()
    assert len(list(tmp_path.iterdir())) == 1


def test_a_network_that_cannot_fit_is_refused_before_it_is_allocated(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 25 * 10**8}))
    network = Network()
    cells = network.lif(10_000)
    tracemalloc.start()
    network.connect(cells, cells, probability=0.3, rule=BinaryRule(), weight=0.1)
    with pytest.raises(InputError, match=r"2.1 GB with room to save it, and 1.0 GB of memory is free"):
        network.connect(cells, cells, rule=BinaryRule(), weight=0.1)
    with pytest.raises(InputError, match="memory"):
        network.lif(2**24 - 10_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda n, s, c: n.lif(2**24 + 1), "16,777,216"),
        (lambda n, s, c: n.connect(n.poisson(2**16, rate_hz=1), n.lif(2**16), weight=1), r"2\^31"),
        (lambda n, s, c: n.run(seconds=1e12), r"2\^47"),
        (lambda n, s, c: n.run(ms=0.25), "not a whole number of ticks"),
        (lambda n, s, c: n.lif(3, tau_ms=[1, 2]), "one for each"),
        (lambda n, s, c: n.lif(3, tau_ms=0), "tau_ms must be greater than 0"),
        (lambda n, s, c: n.lif(3, threshold=-50), "above both rest and reset"),
        (lambda n, s, c: n.lif(3, bias=np.nan), "bias must be finite"),
        (lambda n, s, c: n.lif(3, name="cells"), "must be new"),
        (lambda n, s, c: n.record(c, "v", only=[False, True, True]), "not a mask"),
        (lambda n, s, c: n.connect(s, c, weight=1, pairs=[(0, 2), (1, 1)]), "not a list of pairs"),
        (lambda n, s, c: n.run(ms=10) or n.given(Spikes([1], time_unit="ms")), "origin_ms=-10"),
        (lambda n, s, c: n.poisson(3, rate_hz=20_000), "one spike a tick"),
        (lambda n, s, c: n.poisson(3, rate_hz=np.ones((5, 3))), "need every_ms"),
        (lambda n, s, c: n.connect(s, c), "give a weight"),
        (lambda n, s, c: n.connect(s, c, weight=100), "the neuron's range"),
        (lambda n, s, c: n.connect(s, c, weight=1e-9), "rounds to nothing"),
        (lambda n, s, c: n.connect(s, c, weight=np.ones((3, 2))), r"of shape \(2, 3\)"),
        (lambda n, s, c: n.connect(s, c, weight=1, pairs=([0], [3])), "no post unit 3"),
        (lambda n, s, c: n.connect(s, c, weight=1, pairs=([0, 0], [1, 1])), "listed twice"),
        (lambda n, s, c: n.connect(s, c, weight=1, probability=10), "from 0 to 1"),
        (lambda n, s, c: n.connect(c, s, weight=1), "takes no input"),
        (lambda n, s, c: n.connect(s, Network().lif(3), weight=1), "of this network"),
        (lambda n, s, c: n.record(c, "V_m"), "unknown variable"),
        (lambda n, s, c: n.record(c, "v", only=[3]), "from 0 to 2"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    network = Network()
    with pytest.raises(InputError, match=cause):
        mistake(network, network.poisson(2, rate_hz=1), network.lif(3, name="cells"))


def test_a_change_that_would_not_reach_the_network_is_refused():
    network = learning_network()
    with pytest.raises(AttributeError, match="threshold cannot be set; bias, v can"):
        network["cells"].threshold = 2
    with pytest.raises(ValueError, match="read-only"):
        network["learns"].weights[0, 0] = 1


@pytest.mark.parametrize(
    ("tick_ms", "tau_ms", "v"), [(0.005, 20, 0.001), (0.1, 1000, 0.01), (0.1, 10_000, 0.5), (0.1, 20, -0.01)]
)
def test_slow_decays_of_small_values_are_not_biased(tick_ms, tau_ms, v):
    network = Network(tick_ms=tick_ms)
    cells = network.lif(2, tau_ms=tau_ms, v=[v, 0], bias=[0, v])
    network.run(ms=tau_ms)
    assert cells.v == pytest.approx([v / math.e, v - v / math.e], rel=0.01)


def test_numpy_sizes_work_and_the_users_arrays_are_not_kept(tmp_path):
    network, rest, only = Network(), np.full(200, -70.0), np.array([0, 1])
    cells = network.lif(np.uint8(200), rest=rest, threshold=-50, v=rest + np.arange(200) / 100, tau_ms=None)
    network.poisson(np.int16(20_000), rate_hz=1)
    trace = network.record(cells, "v", only=only)
    rest += 5
    only += 10**12
    network.run(ms=0.1)
    network.save(tmp_path / "a.npz")
    assert trace.values.tolist() == [[-70, -69.99]]
    assert Network.load(tmp_path / "a.npz").state_digest() == network.state_digest()


def test_a_recorder_whose_file_fails_costs_the_others_nothing(tmp_path):
    network = learning_network()
    network.record_spikes(network["cells"], path=tmp_path / "gone.npy")
    trace = network.record(network["cells"], "v")
    (tmp_path / "gone.npy").unlink()
    with pytest.raises(InputError, match="cannot record"):
        network.run(ms=100)
    assert len(trace.times_ms) == round((network.time_ms - 500) * 10) > 0
