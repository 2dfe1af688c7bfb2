import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special

from hebbit.lab.binned import Binned, read_binned
from hebbit.lab.blocks import load_neuron
from hebbit.lab.fit.glm import fit_glm
from hebbit.sw_model.errors import InputError

FILTER, KERNEL = np.array([0.1, 0.8, -0.5]), np.array([-3, -1])


def simulated(bins, seed=0):
    """In plain floats, with no part of hebbit."""
    random = np.random.default_rng(seed)
    x, spikes = random.normal(size=bins), np.zeros(bins + 2)
    for t, (drive, draw) in enumerate(zip(np.convolve(x, FILTER), random.random(bins), strict=False)):
        spikes[t + 2] = draw < np.exp(-2.8 + drive + KERNEL[0] * spikes[t + 1] + KERNEL[1] * spikes[t])
    return (50 + 10 * x).round(3), spikes[2:]


X, SPIKES = simulated(4000)
FIT = "fit glm t.csv --stimulus level --stimulus-lags 3 --history-lags 2 --json"


def write_table(x=X, spikes=SPIKES, header="t_ms,level,spikes", times=None):
    rows = zip(np.arange(len(x)) if times is None else times, x, spikes, strict=True)
    Path("t.csv").write_text(header + "\n" + "".join(f"{t},{level},{count:g}\n" for t, level, count in rows))


@pytest.mark.parametrize("nonlinearity", ["exponential", "sigmoid"])
def test_the_fit_is_the_maximum_of_the_plain_likelihood(nonlinearity):
    z, counts = (X - X[:3200].mean()) / X[:3200].std(), SPIKES[2:]
    design = np.column_stack([np.ones(3998), z[2:], z[1:-1], z[:-2], SPIKES[1:-1], SPIKES[:-2]])

    def cost(y, counts):
        return ((np.exp(y) if nonlinearity == "exponential" else np.logaddexp(0, y)) - counts * y).sum()

    best = optimize.minimize(lambda w: cost(design[:3198] @ w, counts[:3198]) + 0.05 * w[1:] @ w[1:], np.zeros(6)).x
    constant = np.full(800, (np.log if nonlinearity == "exponential" else special.logit)(counts[:3198].mean()))
    bits = (cost(constant, counts[3198:]) - cost(design[3198:] @ best, counts[3198:])) / counts[3198:].sum() / np.log(2)

    fit = fit_glm(Binned.of(X, SPIKES), nonlinearity=nonlinearity, stimulus_lags=3, history_lags=2)
    found = np.r_[fit.neuron.bias, fit.neuron.filter.ravel() * X[:3200].std(), fit.neuron.kernel.ravel()]
    assert found == pytest.approx(best, abs=2e-3)
    assert fit.bits_per_spike["with_history"] == pytest.approx(bits, abs=1e-3)
    assert fit.hardware["bits_per_spike"] == pytest.approx(bits, abs=0.02)
    assert fit.sta[0, 0, 1] == pytest.approx(X[1:3199][SPIKES[2:3200] == 1].mean() - X[:3200].mean())


def test_a_long_recording_gives_back_its_weights_within_their_errors():
    fit = fit_glm(Binned.of(*simulated(300_000)), stimulus_lags=3, history_lags=2, penalty=0)
    for name, true in ("filter", FILTER / 10), ("kernel", KERNEL):
        misses = np.abs(getattr(fit.neuron, name).ravel() - true) / fit.errors[name].ravel()
        assert 0.2 < misses.max() < 3.5


def test_a_long_recording_with_no_best_weight_is_refused_too():
    spikes = (np.random.default_rng(0).random(400_000) < 0.2) * (np.arange(400_000) % 2)
    with pytest.raises(InputError, match="does not converge"):
        fit_glm(Binned.of(None, spikes), history_lags=2, penalty=0)


def test_a_linear_neuron_is_found():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 50_000)
    neuron = fit_glm(Binned.of(x, random.random(len(x)) < 0.2 + 0.1 * x), nonlinearity="linear").neuron
    assert np.r_[neuron.bias, neuron.filter[0, 0, :2]] == pytest.approx([0.2, 0.1, 0], abs=0.015)


def test_neurons_that_are_not_coupled_are_not_overfitted():
    spikes = np.random.default_rng(0).random((len(X), 8)) < np.exp(-4 + (X[:, None] - 50) / 10)
    chosen, fixed = (
        fit_glm(Binned.of(X, spikes), stimulus_lags=2, history_lags=5, penalty=each) for each in (None, 0.05)
    )
    assert chosen.bits_per_spike["with_history"] > fixed.bits_per_spike["with_history"] + 0.1
    assert "overfitted" in fixed.notes()[0]


def test_a_neuron_that_would_run_away_is_pointed_out():
    bursts = np.convolve(np.random.default_rng(0).random(20_000) < 0.004, [1, 0, 1, 1, 0, 1]).clip(0, 1)
    fit = fit_glm(Binned.of(None, bursts), history_lags=3)
    assert fit.rate_hz["free"] > 10 * fit.rate_hz["recorded"]
    assert "runs away" in fit.notes()[0]


@pytest.mark.parametrize("name", ["timestamp_s", "Seconds", "elapsed (s)"])
def test_a_time_column_is_known_by_other_names(name, hebbit):
    write_table(header=f"{name},level,spikes", times=np.arange(4000) / 500)
    assert read_binned("t.csv", spikes="spikes").bin_ms == 2
    write_table(header="speed_m_s,level,spikes", times=X)
    assert read_binned("t.csv", spikes="spikes").bin_ms == 1


def test_narrow_weights_report_their_loss():
    wide, narrow = (fit_glm(Binned.of(X, SPIKES), bits=bits).hardware for bits in (16, 3))
    assert abs(wide["rounding_loss"]) < 1e-3 < abs(narrow["rounding_loss"])


@pytest.mark.parametrize(
    ("options", "table"), [("", (0.953, 0.512, 1.806)), ("--nonlinearity sigmoid", (1.114, 0.541, 2.277))]
)
def test_the_grasshopper_gives_the_reference_figures(options, table, hebbit, recordings):
    command = f"fit glm --stimulus level_db --json {options}"
    bits = hebbit(f"{command} --spikes spikes", recordings / "grasshopper1_1ms.csv").json["bits_per_spike"]
    assert [bits[key] for key in ("stimulus_only", "history_only", "with_history")] == pytest.approx(table, abs=0.002)
    assert bits["hardware"] > 0.9 * table[2]
    times = "--spike-times", recordings / "grasshopper_spike_times1.txt", "--time-unit", "us"
    assert hebbit(command, recordings / "grasshopper1_1ms.csv", *times).json["bits_per_spike"] == bits


def test_counts_and_times_are_one_recording(hebbit):
    write_table(header="Time (s),Level,N", times=[f"{7 + t / 1000:.3f}" for t in range(len(X))])
    Path("s.csv").write_text("time_ms\n3\n" + "".join(f"{7000 + t + t % 2 * 0.99}\n" for t in np.flatnonzero(SPIKES)))
    counted, timed = hebbit(f"{FIT} --spikes n").json, hebbit(f"{FIT} --spike-times s.csv").json
    assert counted["parameters"] == timed["parameters"]
    assert timed["notes"] == ["1 spikes are outside the stimulus, and were left out."]
    longer = read_binned("t.csv", stimulus="level", spikes="n", bin_ms=3)
    assert (longer.spikes[:, 0] == SPIKES[:-1].reshape(-1, 3).sum(axis=1)).all()
    assert longer.stimulus[1, 0] == pytest.approx(X[3:6].mean())


def test_the_saved_fit_runs_at_the_recorded_rate(hebbit):
    write_table(header="t_ms,level,$\\x$")
    done = hebbit(f"{FIT} --spikes $\\x$ --out out").json
    assert load_neuron("out/neuron.toml").kernel.tolist() == done["parameters"]["kernel"]
    assert tomllib.loads(Path("out/glm_network.toml").read_text())["tick_ms"] == 1
    assert hebbit("run out/glm_network.toml --seconds 40 --json").json["spikes"] == pytest.approx(
        10 * SPIKES.sum(), rel=0.1
    )


def test_neurons_are_fitted_with_no_stimulus(hebbit):
    write_table(x=np.roll(SPIKES, 2).astype(int))
    done = hebbit("fit glm t.csv --spikes spikes,level --history-lags 3 --json --out out").json
    assert np.argmax(done["parameters"]["kernel"][0][1]) == 1
    assert done["bits_per_spike"]["stimulus_only"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"spikes": 0 * SPIKES}, "", "spikes has no spikes, so there is nothing to fit"),
        ({"spikes": SPIKES * (np.arange(4000) < 3000)}, "", "held out have no spikes"),
        ({"x": 0 * X + 0.1}, "", "the stimulus level is constant"),
        ({"x": ["", *X[1:]]}, "", "line 2: '' is a missing value of level"),
        ({"x": [*X[:5], "NaN", *X[6:]]}, "", "line 7: 'NaN' is a missing value of level"),
        ({"spikes": SPIKES - 0.5}, "", "is not a count of spikes"),
        ({"spikes": SPIKES * (np.arange(4000) % 2)}, "--penalty 0", "does not converge.* kernel of spikes at lag 1"),
        ({"spikes": 2 * SPIKES}, "--nonlinearity sigmoid", "two spikes in a bin"),
        ({"times": np.r_[0:50, 51:4001]}, "", "line 52: '51' is not one step after"),
        ({"header": "time,level,spikes"}, "", "time has no unit"),
        ({"header": "t_ms,levels,spikes"}, "", "did you mean 'levels'"),
        ({}, "--bin-ms 1.5", "rows are 1 ms apart"),
        ({}, "--holdout 1", "holdout is the share"),
        ({"x": X[:6], "spikes": SPIKES[:6]}, "", "too few"),
    ],
)
def test_what_cannot_be_fitted_gets_a_message(table, options, message, refused):
    write_table(**table)
    assert re.search(message, refused(f"{FIT} --spikes spikes {options}"))


def test_missing_values_in_arrays_are_refused():
    with pytest.raises(InputError, match=r"stimulus\[2\] is missing"):
        Binned.of([0, 1, np.nan], [0, 1, 0])
    with pytest.raises(InputError, match=r"stimulus\[1\] is missing"):
        Binned.of(np.ma.masked_equal([0, 9, 1], 9), [0, 1, 0])
