"""`hebbit fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from ...sw_model.errors import located
from ...sw_model.quantities import positive, show
from . import console
from .options import Json, Out, Seed

if TYPE_CHECKING:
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
