"""Options that several commands share."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from ...sw_model.errors import InputError
from ...sw_model.quantities import Number, exact

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from ...emulator.core.backends import CoreBackend

Config = Annotated[Path | None, Parameter(help="The synapse's TOML file. Without one, the defaults.")]
CoreConfig = Annotated[Path | None, Parameter(help="A TOML file with a [core] table, a [synapse] table, or both.")]
Json = Annotated[bool, Parameter(help="Print one JSON document, and nothing else.", show_default=False)]
Out = Annotated[Path | None, Parameter(help="A folder for the tables, the figures and a record of the run.")]
Sim = Annotated[Literal["icarus", "verilator", "none"], Parameter(help="The simulator that runs the RTL.")]
Waves = Annotated[bool, Parameter(help="Also write the RTL's waveform to --out.", show_default=False)]
Tdiffs = Annotated[
    str | None,
    Parameter(help="t_post - t_pre: first:last:step, or a,b,c. By default -25:25:1.", allow_leading_hyphen=True),
]
Tick = Annotated[str | None, Parameter(help="The time step. 0.1 unless the file says.")]
TimeUnit = Annotated[
    Literal["s", "ms", "us"] | None, Parameter(help="The unit of the times, for files that do not state it.")
]
Origin = Annotated[str, Parameter(help="The time of tick 0, for recordings with negative times.")]
Merge = Annotated[bool, Parameter(help="Count a unit's spikes in one tick as one.", show_default=False)]
Seed = Annotated[int, Parameter(help="The same seed gives the same result.")]
Dut = Annotated[
    Sequence[Path],
    Parameter(
        help="Your own Verilog or SystemVerilog files, in place of ours.", consume_multiple=True, show_default=False
    ),
]
Top = Annotated[str | None, Parameter(help="Their top module, if it is not plain which that is.")]
FormulaRate = Annotated[
    str | None,
    Parameter(group="Synapse", help="The pairing rate at which --alpha, --beta or --leak-per-pairing hold."),
]

_MOST_VALUES = 10**6


@Parameter(name="*", group="Synapse")
@dataclass(frozen=True, kw_only=True)
class Synapse:
    """Numbers stay text until they are read exactly."""

    tick_ms: Tick = None
    window_ms: Annotated[str | None, Parameter(help="t_e, for both directions. 20 unless the file says.")] = None
    tau_ms: Annotated[str | None, Parameter(help="An exponential decay, in place of the quadratic.")] = None
    threshold: Annotated[str | None, Parameter(help="v_th, where Decay(0) is 1. 4 unless the file says.")] = None
    leak_per_s: Annotated[str | None, Parameter(help="The integrators' leak. 0.5 unless the file says.")] = None
    leak_per_pairing: Annotated[str | None, Parameter(help="The leak as L_int, in one pairing cycle.")] = None
    alpha: Annotated[str | None, Parameter(help="With --beta, in place of threshold and leak.")] = None
    beta: Annotated[str | None, Parameter(help="As in 1/n = alpha Decay - beta.")] = None
    integrator_bits: Annotated[int | None, Parameter(help="Narrow integrators. Left out, they are exact.")] = None
    weight_bits: Annotated[int | None, Parameter(help="A trace rule's. Left out, enough to follow the formula.")] = None
    trace_bits: Annotated[int | None, Parameter(help="A trace rule's. 16 unless the file says.")] = None
    weight: Annotated[
        int | float | None, Parameter(help="At the start. For the state bit, 0 unless the file says.")
    ] = None

    def load(self, config: Path | None, rate_hz: Number | None) -> Any:
        from ..config import load_synapse

        return load_synapse(config, rate_hz=rate_hz, **asdict(self))


@Parameter(name="*", group="Core")
@dataclass(frozen=True, kw_only=True)
class Sizes:
    inputs: Annotated[int | None, Parameter(help="Rows for inputs. 256 unless the file says.")] = None
    neurons: Annotated[int | None, Parameter(help="A power of two. 256 unless the file says.")] = None
    recurrent: Annotated[bool | None, Parameter(help="Add a row for each neuron.")] = None
    lanes: Annotated[int | None, Parameter(help="Synapses done at once. A power of two.")] = None
    compact: Annotated[bool | None, Parameter(help="Single-port RAM and short pipelines, for the UP5K.")] = None
    window_bits: Annotated[int | None, Parameter(help="Windows may be up to 2^bits - 1 ticks.")] = None


@Parameter(name="*", group="Back end")
@dataclass(frozen=True, kw_only=True)
class Backend:
    backend: Annotated[
        Literal["native", "rtl", "board"], Parameter(help="The emulator, the compiled FPGA core, or a board.")
    ] = "native"
    port: Annotated[str | None, Parameter(help="The board's serial port, or: simulated.")] = None
    core: Annotated[
        str | None, Parameter(help="What to simulate: a board's name or a TOML file. For rtl, by default what fits.")
    ] = None

    def open(self) -> "AbstractContextManager[str | CoreBackend]":
        from ..backends import open_backend

        return open_backend(**asdict(self))


@Parameter(name="*", group="Input")
@dataclass(frozen=True, kw_only=True)
class Inputs:
    input: Annotated[
        Sequence[str], Parameter(help="NAME=FILE: spikes for that source. Repeat it for more.", show_default=False)
    ] = ()
    time_unit: TimeUnit = None
    origin_ms: Origin = "0"
    merge: Merge = False

    def read(self, names: Sequence[str] = ()) -> dict[str, Any]:
        """Files of one name make one recording."""
        if not self.input:
            return {}
        from ..spike_files import read_recordings

        files: dict[str, list[str]] = {}
        for name, file in (named(text, "--input", names) for text in self.input):
            files.setdefault(name, []).append(file)
        return dict(zip(files, read_recordings(list(files.values()), time_unit=self.time_unit), strict=True))


DEFAULTS, SIZES, NATIVE, NO_INPUTS = Synapse(), Sizes(), Backend(), Inputs()


def numbers(text: str, option: str) -> list[Fraction]:
    """`a,b,c`, where each may be `first:last` or `first:last:step`, with `last` included."""
    values: list[Fraction] = []
    for part in text.split(","):
        first, *rest = (exact(number, option) for number in part.split(":"))
        last, step, *extra = [*rest, *[first, Fraction(1)][len(rest) :]]
        if extra or step == 0 or (last - first) / step < 0:
            raise InputError(f"{option}: {part!r} must be first:last:step, with a step that leads to the last")
        count = (last - first) // step + 1
        if len(values) + count > _MOST_VALUES:
            raise InputError(f"{option}: {text!r} is more than {_MOST_VALUES:,} values, which is the limit")
        values += [first + index * step for index in range(count)]
    return values


def trailing_config(config: Path | None, files: Sequence[Path]) -> tuple[Path | None, Sequence[Path]]:
    """An option that takes several files also takes a CONFIG that follows it. This gives it back."""
    if config is None and files and files[-1].suffix.lower() == ".toml":
        return files[-1], files[:-1]
    return config, files


def named(text: str, option: str, names: Sequence[str] = ()) -> tuple[str, str]:
    """NAME=FILE. If there is only one of the `names`, it may be left out."""
    name, equals, file = text.partition("=")
    if len(names) == 1 and (not equals or Path(text).exists()):
        return names[0], text
    if not equals:
        raise InputError(f"{option} {text}: say what the file is for, as in {option} {[*names, 'NAME'][0]}={text}")
    return name, file
