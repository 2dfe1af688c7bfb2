"""The commands, and how an error becomes a message and an exit status."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from ...sw_model.errors import HebbitError
from . import build, cost, doctor, explore, fit, mismatch, nir, pairing, replay, sweep, verify, verilog
from . import run as networks

app = App(
    name="hebbit",
    help="Learning synapses from equation to FPGA.\n\n"
    "Exit status: 0 done and in agreement, 1 a comparison failed, 2 bad input or a missing tool.",
    version=lambda: version("hebbit"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
    help_format="plaintext",  # Markdown would double the time that --help takes
)
for command in (
    pairing.pairing,
    verilog.app,
    verify.verify,
    fit.app,
    mismatch.mismatch,
    replay.replay,
    replay.spikes,
    networks.run,
    networks.reproduce,
    nir.app,
    build.build,
    cost.cost,
    sweep.sweep,
    explore.explore,
    doctor.doctor,
):
    app.command(command)


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except (HebbitError, CycloptsError) as error:
        print(f"hebbit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("hebbit: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `hebbit ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def main() -> None:
    # Unwinding, as Ctrl-C does, stops the simulators and removes half-written files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Collecting cycles, as libraries load and again at exit, would be a quarter of a short command's time.
    gc.set_threshold(100_000)
    status = run()
    gc.freeze()
    sys.exit(status)
