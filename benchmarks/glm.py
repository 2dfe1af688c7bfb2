"""The spike-history fit, beside scikit-learn and statsmodels. Their design matrix is made for them, and not timed."""

import tempfile
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np

from hebbit.lab.binned import Binned
from hebbit.lab.experiments.spike_history import recording
from hebbit.lab.fit.glm import fit_glm
from hebbit.sw_model.history import SpikeHistory

from .timing import command_seconds, seconds

SAME_LIKELIHOOD = 0.01  # nats, in all


def against_peers(bins: int = 10**6, lags: int = 30, bias: float = -3.5) -> dict[str, Any]:
    """There are 2 × `lags` weights and a bias, and no penalty."""
    import statsmodels.api as sm
    from sklearn.linear_model import PoissonRegressor

    ages = np.arange(lags)
    neuron = SpikeHistory(bias=bias, filter=0.3 * np.sin(ages / 3) * np.exp(-ages / 10), kernel=-2 * np.exp(-ages / 5))
    data = recording(neuron, 0, (bins + lags) * 5 // 4)
    x, spikes = data.stimulus[: bins + lags, 0], data.spikes[: bins + lags, 0]
    columns = [x[lags - age : len(x) - age] for age in ages] + [spikes[lags - age - 1 : -age - 1] for age in ages]
    design, counts = np.column_stack(columns), spikes[lags:]
    with_bias = sm.add_constant(design)

    def ours() -> Any:
        fit = fit_glm(Binned.of(data.stimulus, data.spikes), stimulus_lags=lags, history_lags=lags, penalty=0).neuron
        return np.r_[fit.bias - fit.filter.sum() * fit.stimulus_mean, fit.filter.ravel(), fit.kernel.ravel()]

    def scikit(solver: str, tolerance: float) -> Any:
        model = PoissonRegressor(alpha=0, solver=solver, tol=tolerance, max_iter=1000).fit(design, counts)
        return np.r_[model.intercept_, model.coef_]

    def stats(method: str, **options: float) -> Any:
        return sm.GLM(counts, with_bias, sm.families.Poisson()).fit(method=method, **options).params

    def likelihood(weights: Any) -> float:
        y = with_bias @ weights
        return float((counts * y - np.exp(y)).sum())

    best, peers = likelihood(ours()), {}
    for name, fit in {
        "scikit-learn, newton-cholesky": lambda tolerance: scikit("newton-cholesky", tolerance),
        "scikit-learn, lbfgs": lambda tolerance: scikit("lbfgs", tolerance),
        "statsmodels, IRLS": lambda tolerance: stats("IRLS", tol=1e4 * tolerance),
        "statsmodels, newton": lambda tolerance: stats("newton", tol=1e3 * tolerance, max_start_irls=0),
    }.items():
        # Each gets the loosest tolerance at which it reaches our likelihood, and none may pass that.
        for tolerance in 10.0 ** -np.arange(4, 11):
            if abs(gap := likelihood(fit(tolerance)) - best) < SAME_LIKELIHOOD:
                break
        else:
            raise SystemExit(f"{name} differs by {gap} nats")
        peers[name] = {"s": seconds(lambda fit=fit, tolerance=tolerance: fit(tolerance)), "gap_nats": gap}

    took, peer = seconds(ours), min(each["s"] for each in peers.values())
    tracemalloc.start()
    ours()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    with tempfile.TemporaryDirectory() as folder:
        table, options = Path(folder, "table.csv"), ("--stimulus-lags", lags, "--history-lags", lags)
        np.savetxt(table, np.c_[data.stimulus, data.spikes], "%.6g", ",", header="x,spikes", comments="")
        command = command_seconds("fit", "glm", table, "--stimulus", "x", "--spikes", "spikes", *options)
    return {
        "ours": took,
        "peer": peer,
        "unit": "s",
        "ratio": peer / took,
        "peak_mb": peak_mb,
        "command_s": command,
        "peers": peers,
    }
