"""`hebbit fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from ...sw_model.errors import InputError, located
from ...sw_model.quantities import positive, show
from . import console
from .options import Json, Out, Seed, TimeUnit, numbers

if TYPE_CHECKING:
    from ..fit.glm import GlmFit
    from ..fit.pairing import PairingFit
    from ..fit.triplet import TripletFit

app = App(name="fit", help="Fit a model to measurements.")


@app.command
def pairing(
    file: Annotated[Path, Parameter(help="A table with the columns tdiff_ms and n. A blank n did not flip.")],
    /,
    *,
    rate_hz: Annotated[str, Parameter(help="The pairing rate of the measurements.")],
    max_pairings: Annotated[int, Parameter(help="How long the runs with a blank n went on.")] = 1000,
    seed: Seed = 0,
    out: Out = None,
    json: Json = False,
) -> None:
    """Find alpha, beta and the window from measured counts, and write a configuration."""
    from ..fit.pairing import fit_pairing
    from ..measurements import read_counts

    counts = read_counts(file, rate_hz=positive(rate_hz, "rate_hz"))
    folder = console.output(out)
    with located(file):
        result = fit_pairing(counts, rate_hz=rate_hz, max_pairings=max_pairings, seed=seed)
    console.report(result, folder, json, _show)
    if not (out or json):
        _show_configuration(result)


@app.command
def triplet(
    file: Annotated[
        Path, Parameter(help="A table of protocol, dt1_ms, dt2_ms, T_ms, rate_hz, repeats, dw_mean, dw_sem.")
    ],
    /,
    *,
    model: Annotated[Literal["full", "minimal", "pair"], Parameter(help="minimal has no triplet depression.")] = "full",
    interaction: Annotated[Literal["all-to-all", "nearest"], Parameter(help="Which spikes pair up.")] = "all-to-all",
    tau_plus_ms: Annotated[str, Parameter(help="The pair window's time constants, which are not fitted.")] = "16.8",
    tau_minus_ms: str = "33.7",
    seed: Seed = 0,
    out: Out = None,
    json: Json = False,
) -> None:
    """Find the triplet rule's parameters from measured weight changes, and write a configuration."""
    from ..fit.triplet import fit_triplet
    from ..protocols import read_protocols

    points, folder = read_protocols(file), console.output(out)
    result = fit_triplet(
        points, model=model, interaction=interaction, tau_plus_ms=tau_plus_ms, tau_minus_ms=tau_minus_ms, seed=seed
    )
    console.report(result, folder, json, _show_triplet)
    if not (out or json):
        _show_configuration(result)


@app.command
def glm(
    file: Annotated[Path, Parameter(help="A table with a row for each bin, and perhaps a column such as t_ms.")],
    /,
    *,
    stimulus: Annotated[str, Parameter(help="The stimulus's column, or several as a,b.")] = "",
    spikes: Annotated[str, Parameter(help="The column of spike counts, or one for each coupled neuron.")] = "",
    spike_times: Annotated[Path | None, Parameter(help="A file of spikes, in place of --spikes.")] = None,
    time_unit: TimeUnit = None,
    bin_ms: Annotated[str | None, Parameter(help="By default, what the time column says, or 1.")] = None,
    holdout: Annotated[str, Parameter(help="The share at the end that is kept for scoring.")] = "0.2",
    nonlinearity: Literal["exponential", "sigmoid", "linear"] = "exponential",
    stimulus_lags: Annotated[int, Parameter(help="Bins in the filter.")] = 20,
    history_lags: Annotated[int | None, Parameter(help="Bins in a free kernel. By default 20.")] = None,
    taus_ms: Annotated[str | None, Parameter(help="Make each kernel a sum of exponentials: 1,2,4,8,16.")] = None,
    penalty: Annotated[str | None, Parameter(help="Times the squared weights. 0.05, and more for coupling.")] = None,
    bits: Annotated[int, Parameter(help="Of each weight in hardware.")] = 16,
    out: Out = None,
    json: Json = False,
) -> None:
    """Find the stimulus filters and spike-history kernels of recorded neurons, and write a configuration."""
    if bool(spikes) == bool(spike_times) or (spike_times and not stimulus):
        raise InputError("give --spikes COLUMN, or --stimulus COLUMN with --spike-times FILE")
    if time_unit and not spike_times:
        raise InputError("--time-unit is for --spike-times; a table's time column says its own, as in time_ms")
    from ..binned import read_binned
    from ..fit.glm import fit_glm
    from ..spike_files import read_spikes

    channels, neurons = ([name.strip() for name in each.split(",") if name.strip()] for each in (stimulus, spikes))
    data = read_binned(file, stimulus=channels, spikes=neurons, bin_ms=bin_ms)
    if spike_times:
        data = data.with_spikes(read_spikes(spike_times, time_unit=time_unit))
    folder = console.output(out)
    with console.progress("Fitting") as progress, located(file):
        result = fit_glm(
            data,
            nonlinearity=nonlinearity,
            stimulus_lags=stimulus_lags,
            history_lags=history_lags,
            taus_ms=numbers(taus_ms, "--taus-ms") if taus_ms else (),
            penalty=penalty,
            holdout=holdout,
            bits=bits,
            progress=progress,
        )
    console.report(result, folder, json, _show_glm)
    if not (out or json):
        print("--out DIR draws the fit, and saves it as neuron.toml.")


def _show_glm(result: "GlmFit") -> None:
    summary = result.summary()
    rows = ([name.replace("_", " "), f"{bits:.3f}"] for name, bits in summary["bits_per_spike"].items())
    console.print_table(["held out", "bits a spike"], rows)
    print(
        f"Fitted on {summary['fitted_bins']:,} bins of {show(result.neuron.bin_ms)} ms, and scored on "
        f"{summary['held_out_bins']:,} with {summary['held_out_spikes']:,} spikes."
    )
    loss = summary["hardware_loss"]
    print(
        f"The hardware form {'gains' if loss < -5e-4 else 'loses'} {abs(loss):.3f} bits a spike. Its rate stops at 0 "
        f"and at one spike a bin, and {result.neuron.bits}-bit weights cost it {summary['rounding_loss']:z.3f}."
    )
    rates = ", ".join(
        f"{ran:.3g} Hz (recorded: {seen:.3g})" for ran, seen in zip(*summary["rate_hz"].values(), strict=True)
    )
    print(f"Running on its own, it fires at {rates}.")
    for note in summary["notes"]:
        print(note)


def _show_configuration(result: "PairingFit | TripletFit") -> None:
    print(f"\nThe configuration, which --out saves as synapse.toml:\n\n{result.configuration()}", end="")


def _show_triplet(result: "TripletFit") -> None:
    rows = (
        [name, *(f"{each:.4g}" for each in (result.parameters[name], *ends))] for name, ends in result.intervals.items()
    )
    console.print_table(["", "fitted", "95% from", "to"], rows)
    print(f"E = {result.error:.3f}, and in the bit-exact model {result.summary()['bit_exact_error']:.3f}.")
    for note in result.notes():
        print(note)


def _show(result: "PairingFit") -> None:
    rows = (
        [f"{direction} {name}", *(f"{number:.6g}" for number in (value, *fit.intervals[name]))]
        for direction, fit in result.fits.items()
        for name, value in result.values(direction).items()
    )
    console.print_table(["", "fitted", "from", "to"], rows)
    for direction, fit in result.fits.items():
        if fit.noise is None:
            print(f"{direction.upper()} shows no noise: the ranges hold all values that give every fitted count back.")
        else:
            print(f"{direction.upper()} scatters by about {fit.noise:.1%}: the ranges are 95% intervals.")
    for note in result.notes:
        print(note)
    print(
        f"With ticks of {show(result.record.tick_ms)} ms, the bit-exact model gives {result.given_back:,} of "
        f"{len(result.counts.n):,} counts back."
    )
