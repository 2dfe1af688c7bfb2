"""The page, as a marimo notebook. A cell runs again when a slider that it reads has moved."""

import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="hebbit", width="medium")

with app.setup:
    from typing import Any

    import marimo as mo

    from hebbit.lab.explore import views
    from hebbit.lab.explore.widgets import downloads, panel, shown, slider
    from hebbit.sw_model.trace import presets


@app.cell
def _() -> Any:
    window = slider("window (ms)", 2, 50, 1, 20)
    threshold = slider("threshold", 0.5, 20, 0.5, 4)
    leak = slider("leak (per s)", 0, 10, 0.1, 0.5)
    rate = slider("pairing rate (Hz)", 1, 20, 1, 10)
    widths = {"exact": None} | {str(bits): bits for bits in range(3, 13)}
    bits = mo.ui.dropdown(widths, "exact", label="integrator bits", allow_select_none=False, full_width=True)
    mo.vstack(
        [
            mo.md("# hebbit"),
            panel("The binary synapse: pairings to flip its bit", [window, threshold, leak, rate, bits]),
        ]
    )
    return window, threshold, leak, rate, bits


@app.cell
def _(window: Any, threshold: Any, leak: Any, rate: Any, bits: Any) -> Any:
    numbers = {"window_ms": window.value, "threshold": threshold.value, "leak_per_s": leak.value}
    binary = views.Synapse({"rule": "binary", **numbers, "integrator_bits": bits.value})
    mo.vstack([shown(views.pairing_curve, binary, rate.value), mo.hstack(downloads(binary, "binary"), justify="start")])
    return (binary,)


@app.cell
def _() -> Any:
    tdiff = slider("t_post - t_pre (ms)", -40, 40, 1, 5)
    panel("Its insides, pairing after pairing", [tdiff])
    return (tdiff,)


@app.cell
def _(binary: Any, rate: Any, tdiff: Any) -> None:
    shown(views.insides, binary, rate.value, tdiff.value)


@app.cell
def _() -> Any:
    published = presets.TRIPLET_SETS["visual-all-to-all-minimal"]
    pair_rate = slider("pair rate (Hz)", 1, 50, 1, 40)
    pair_tdiff = slider("t_post - t_pre (ms)", -19, 19, 1, 10)
    a3_plus = slider("a3_plus", 0, 0.05, 0.0005, published["a3_plus"])
    a2_minus = slider("a2_minus", 0, 0.02, 0.0001, published["a2_minus"])
    tau_y = slider("tau_y (ms)", 10, 200, 1, published["tau_y_ms"])
    panel("The triplet rule's traces, under both interactions", [pair_rate, pair_tdiff, a3_plus, a2_minus, tau_y])
    return pair_rate, pair_tdiff, a3_plus, a2_minus, tau_y


@app.cell
def _(pair_rate: Any, pair_tdiff: Any, a3_plus: Any, a2_minus: Any, tau_y: Any) -> None:
    own = {"a3_plus": a3_plus.value, "a2_minus": a2_minus.value, "tau_y_ms": tau_y.value}
    triplet = views.Synapse({"rule": "triplet", "preset": "visual-all-to-all-minimal", **own})
    files = [file for each in views.INTERACTIONS for file in downloads(triplet.but(interaction=each), each)]
    mo.vstack(
        [shown(views.triplet_traces, triplet, pair_rate.value, pair_tdiff.value), mo.hstack(files, justify="start")]
    )


if __name__ == "__main__":
    app.run()
