from pathlib import Path

import nir
import numpy as np
import pytest

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes
from hebbit.lab.nir import from_nir, to_nir
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import presets

DT, STEPS = 1e-3, 300


def lif(size, tau=0.02, r=20.0, leak=0.0, threshold=1.0, reset=0.0):
    return nir.LIF(*(np.ones(size) * each for each in (tau, r, leak, threshold, reset)))


def cuba(size, w_in=5.0):
    return nir.CubaLIF(*(np.ones(size) * each for each in (0.005, 0.02, 4.0, 0.0, 1.0)), w_in=w_in)


def graph(edges, **nodes):
    return nir.NIRGraph(nodes, [tuple(edge.split(">")) for edge in edges.split()], type_check=False)


def layered(neurons=lif):
    """Input, a recurrent layer, and an output layer."""
    random = np.random.default_rng(1)
    return graph(
        "input>fc1 fc1>hidden hidden>rec rec>hidden hidden>fc2 fc2>last last>output",
        input=nir.Input(np.array([12])),
        fc1=nir.Affine(random.normal(0.08, 0.2, (8, 12)), random.normal(0, 0.02, 8)),
        hidden=neurons(8),
        rec=nir.Linear(random.normal(0, 0.2, (8, 8))),
        fc2=nir.Linear(random.normal(0.15, 0.2, (3, 8))),
        last=neurons(3),
        output=nir.Output(np.array([3])),
    )


RASTER = np.random.default_rng(2).random((STEPS, 12)) < 0.1
INPUT = Spikes(*np.nonzero(RASTER), time_unit="ms")
PAIR = presets.pair(weight_min=-1, weight_max=1)


def fired(network, names=("hidden", "last"), steps=STEPS, **keys):
    recorders = [network.record_spikes(network[name]) for name in names]
    network.run(ms=steps * network.clock.tick_ms, **keys)
    return [
        set(zip(np.rint(each.times_ms / float(network.clock.tick_ms)), each.ids, strict=True)) for each in recorders
    ]


def stepped(nodes, euler, fired):
    """Each layer's v before its reset, by NIR's equations in floating point, given who `fired` [layer][step][unit]."""

    def share(tau):
        return DT / tau if euler else 1 - np.exp(-DT / tau)

    late = np.vstack([np.zeros(8), fired["hidden"][:-1]])
    arriving = {"hidden": RASTER @ nodes["fc1"].weight.T + late @ nodes["rec"].weight.T}
    arriving["last"] = late @ nodes["fc2"].weight.T
    for name, bias in ("hidden", nodes["fc1"].bias), ("last", 0):
        node, v, current, course = nodes[name], 0, 0, []
        for inflow, reset in zip(arriving[name], fired[name], strict=True):
            if isinstance(node, nir.CubaLIF):
                v = v + share(node.tau_mem) * (node.r * (current + node.w_in * bias) - v)
                current = current + share(node.tau_syn) * (node.w_in * inflow - current)
            else:
                v = v + share(node.tau) * (node.r * (inflow + bias) - v)
            course.append(v)
            v = np.where(reset, 0, v)
        yield name, np.array(course)


def test_the_published_neuron_fires_when_the_exact_solution_does(recordings):
    steps = np.loadtxt(recordings / "nir_lif" / "lif_exact.csv", delimiter=",")
    spikes = Spikes(100 * np.flatnonzero(steps[:, 0]), time_unit="us")
    network = from_nir(recordings / "nir_lif" / "lif_norse.nir", spikes, tick_ms=0.1)
    assert fired(network, ["1"], 1000) == [{(460, 0), (510, 0), (710, 0), (760, 0)}]


@pytest.mark.parametrize("euler", [False, True])
@pytest.mark.parametrize("neurons", [lif, cuba])
def test_a_recurrent_graph_fires_as_its_equations_say(neurons, euler):
    given = layered(neurons)
    network = from_nir(given, INPUT, tick_ms=1, euler=euler)
    ours = {name: network.record(network[name], "v") for name in ("hidden", "last")}
    rasters = {name: np.zeros((STEPS, len(network[name])), bool) for name in ours}
    for raster, spikes in zip(rasters.values(), fired(network), strict=True):
        raster[*np.array(list(spikes), int).T] = True
    for name, v in stepped(given.nodes, euler, rasters):
        assert rasters[name].sum() > 15
        assert ours[name].values == pytest.approx(np.where(rasters[name], 0, v), abs=0.003)
        assert (rasters[name] == (v > 1))[np.abs(v - 1) > 0.003].all()


def test_a_neuron_fires_above_its_threshold_and_not_at_it():
    for threshold, count in (0.5, 0), (0.499, 1):
        one = graph("i>n", i=nir.Input(np.array([1])), n=lif(1, tau=0.002, r=1, threshold=threshold))
        assert len(fired(from_nir(one, Spikes([3], time_unit="ms"), tick_ms=1, euler=True), ["n"])[0]) == count


def test_a_leak_above_the_threshold_fires_by_itself():
    one = graph("n>o", n=lif(1, leak=2), o=nir.Output(np.array([1])))
    steps = sorted(step for step, _ in fired(from_nir(one, {}, tick_ms=1), ["n"])[0])
    assert set(np.diff(steps)) == {np.ceil(20 * np.log(2))}


def test_nested_graphs_scales_and_delays():
    inner = graph("input>lif lif>output", input=nir.Input(np.array([2])), lif=lif(2), output=nir.Output(np.array([2])))
    outer = graph(
        "in>wait wait>scale scale>block block>out",
        **{"in": nir.Input(np.array([2]))},
        wait=nir.Delay(np.array([0.002, 0.007])),
        scale=nir.Scale(np.array([2.0, 3.0])),
        block=inner,
        out=nir.Output(np.array([2])),
    )
    network = from_nir(outer, Spikes([1, 1], [0, 1], time_unit="ms"), tick_ms=1)
    again = from_nir(to_nir(network), Spikes([1, 1], [0, 1], time_unit="ms"))
    assert fired(network, ["block_lif"]) == fired(again, ["block_lif"]) == [{(3, 0), (8, 1)}]


@pytest.mark.parametrize("neurons", [lif, cuba])
def test_what_was_learned_is_exported_in_the_graphs_own_units(neurons, tmp_path):
    given = layered(neurons)
    network = from_nir(given, INPUT, tick_ms=1, euler=True, learn={"fc2": PAIR})
    network.run(ms=STEPS)
    network.save(tmp_path / "trained.npz")
    to_nir(Network.load(tmp_path / "trained.npz"), tmp_path / "learned.nir")

    learned = nir.read(tmp_path / "learned.nir")
    assert set(learned.edges) == set(given.edges)
    assert np.abs(learned.nodes["fc2"].weight - given.nodes["fc2"].weight).max() > 0.02
    assert learned.nodes["fc2"].weight == pytest.approx(network["fc2"].weights.T)
    for name in "fc1", "rec", "hidden", "last":
        for key, value in given.nodes[name].to_dict().items():
            if isinstance(value, np.ndarray):
                assert getattr(learned.nodes[name], key) == pytest.approx(value, abs=1e-5), (name, key)


def test_a_network_made_by_hand_fires_the_same_after_a_round_trip(tmp_path):
    network = Network(tick_ms=1)
    inputs = network.given(INPUT, name="input")
    hidden = network.lif(8, rest=-70, threshold=-50, reset=-60, bias=np.arange(8), tau_syn_ms=3, name="hidden")
    last = network.lif(3, tau_ms=[5, 10, 20], name="last")
    network.connect(inputs, hidden, probability=0.5, weight=5, rule=BinaryRule(weight=1), delay_ms=2).learning = False
    network.connect(hidden, last, weight=0.5)
    to_nir(network, tmp_path / "own.nir")
    expected = fired(network)
    assert min(map(len, expected)) > 15
    assert fired(from_nir(tmp_path / "own.nir", INPUT)) == expected


@pytest.mark.parametrize("learn", [{}, {"fc1": PAIR}], ids=["frozen", "learning"])
def test_with_narrow_weights_it_runs_on_the_core(learn):
    native, core = (from_nir(layered(), INPUT, tick_ms=1, weight_bits=8, learn=learn) for _ in range(2))
    exact = layered().nodes["rec"].weight
    assert to_nir(native).nodes["rec"].weight == pytest.approx(exact, abs=0.004)
    assert native["rec"].levels.max() < 256
    assert fired(native) == fired(core, backend="rtl")
    assert native["last"].spike_count > 15
    assert native.state_digest() == core.state_digest()


def test_a_layer_of_two_values_can_learn_by_the_binary_rule():
    given = layered()
    given.nodes["fc1"].weight = 0.3 * (given.nodes["fc1"].weight > 0.1)
    network = from_nir(given, INPUT, tick_ms=1, learn={"fc1": BinaryRule(Half(threshold=1))})
    assert to_nir(network).nodes["fc1"].weight == pytest.approx(given.nodes["fc1"].weight)
    network.run(ms=STEPS)
    assert ((given.nodes["fc1"].weight > 0) != network["fc1"].weights.T).any()


@pytest.mark.parametrize(
    ("nodes", "keys", "message"),
    [
        ({"last": nir.LI(np.ones(3), np.ones(3), np.zeros(3))}, {}, r"node 'last' \(LI\)"),
        ({"fc1": nir.SumPool2d(2, 2, 0)}, {}, r"node 'fc1' \(SumPool2d\)"),
        ({"last": nir.Scale(np.ones(3))}, {}, "weighted sum of 'fc2'"),
        ({"last": nir.Delay(np.ones(8)), "fc2": nir.Scale(np.ones(8))}, {}, "'output' is delayed or scaled"),
        ({"rec": nir.Linear(np.ones((8, 7)))}, {}, r"'rec': its weight has the shape \(8, 7\)"),
        ({"rec": nir.Linear(np.ones((7, 8)))}, {}, "'hidden': signals of 7 and 8"),
        ({"rec": nir.Linear(np.full((8, 8), np.nan))}, {}, "'rec': its weight must be finite"),
        ({"hidden": nir.Scale(np.ones(8))}, {}, "feeds itself"),
        ({}, {"tick_ms": None}, "does not store the time step"),
        ({}, {"tick_ms": 50, "euler": True, "inputs": 1}, "overshoots"),
        ({}, {"inputs": Spikes([1], [12], time_unit="ms")}, "units 0 to 11, and a spike has the id 12"),
        ({}, {"inputs": {"inptu": 5}}, "did you mean 'input'"),
        ({}, {"learn": {"fc3": PAIR}}, "unknown projection 'fc3'"),
        ({}, {"learn": {"rec": presets.pair()}}, "rec: its weights are from -0.* set weight_min"),
        ({}, {"learn": {"rec": BinaryRule()}}, "rec: a binary synapse has one weight"),
        ({"hidden": lif(8, r=np.arange(1, 9))}, {"learn": {"rec": PAIR}}, "differ in r / tau"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(nodes, keys, message):
    given = layered()
    given.nodes |= nodes
    with pytest.raises(InputError, match=message):
        from_nir(given, **{"inputs": INPUT, "tick_ms": 1} | keys)


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda n: n.lif(1, refractory_ms=2, name="it"), "refractory"),
        (lambda n: n.lif(1, tau_ms=None, name="it"), "with a leak"),
        (lambda n: n.conductance(1, name="it"), "only LIF"),
        (lambda n: n.connect(n["cell"], n["cell"], weight=1, synapse_delay_ms=[[1]], name="it"), "each synapse"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(add, message):
    network = Network()
    network.lif(1, name="cell")
    add(network)
    with pytest.raises(InputError, match=f"^it: .*{message}"):
        to_nir(network)


def test_import_run_and_export_from_the_command_line(hebbit, refused):
    nir.write("model.nir", layered())
    np.savez("spikes.npz", time_ms=INPUT.times, id=INPUT.ids)
    Path("rule.toml").write_text('[synapse]\nrule = "pair"\nweight_min = -1')
    made = hebbit("nir import model.nir --input spikes.npz --tick-ms 1 --learn fc2=rule.toml --json").json
    assert made["projections"] == {"fc1": 96, "rec": 64, "fc2": 24}
    network = from_nir(layered(), INPUT, tick_ms=1, learn={"fc2": PAIR})
    network.run(ms=STEPS)
    assert hebbit("run network.npz --seconds 0.3 --out ran --json").json["state_digest"] == network.state_digest()
    assert hebbit("nir export ran/checkpoint.npz -o learned.nir").status == 0
    assert nir.read("learned.nir").nodes["fc2"].weight == pytest.approx(network["fc2"].weights.T)

    assert "needs spikes (--input) or a rate" in refused("nir import model.nir --tick-ms 1")
    assert "rule.toml: it is damaged, or not a NIR graph" in refused("nir import rule.toml --tick-ms 1")
    assert "as in --learn NAME=rule.toml" in refused("nir import model.nir --learn rule.toml")


def test_a_layer_with_two_sources_learns_whole_and_one_neuron_stands_for_many():
    inputs = {name: nir.Input(np.array([2])) for name in "ab"}
    given = graph("a>w b>w w>n n>m", **inputs, w=nir.Linear(np.full((3, 2), 0.5)), n=lif(1), m=lif(3))
    network = from_nir(given, 10, tick_ms=1, learn={"w": PAIR}, weight_bits=8)
    assert {each.name: (len(each), each.learning) for each in network.projections} == {
        "w": (6, True),
        "w-2": (6, True),
        "n_to_m": (3, False),
    }
