"""The binary synapse as Verilog, under a header that is all that its user needs to read."""

from ...sw_model.binary import BinaryRecord
from ...sw_model.quantities import Number, show
from ..standalone import PORTS, on_a_clock
from ..verilog import Export, check_module_name, export, parameter_table
from .synapse import LATENCY, BinarySynapse, port_values

_RULE = [
    "Rule",
    "  A pre spike starts a delay element, (1 - tdiff/window)^2 or a table. A post spike adds its",
    "  output to the leaky LTP integrator, which on reaching its threshold sets the bit and returns",
    "  to 0. LTD is the mirror image, and clears the bit. Spikes in one tick count as pre before post.",
]

_PORTS = PORTS | {
    "freeze": "the bit and the integrators hold in this tick; tie low if unused",
    "load": "overwrite the bit, on any edge; tie low if unused",
    "load_state": "the value to load",
    "state": "the state bit: 1 transmits",
}

_PARAMETER_PORTS = {
    "peak": "gain * window^2 + {rounding}",
    "slope": "gain * (2 * window - 1)",
    "gain": "levels are scaled by this",
    "threshold": "in levels",
    "leak": "in levels{fraction} a tick",
}


def synapse_verilog(
    record: BinaryRecord,
    *,
    module: str = "hebbit_synapse",
    tunable: bool = False,
    clock_mhz: Number | None = None,
) -> Export:
    """The synapse as Verilog. `tunable` makes its parameters ports, and `clock_mhz` wraps it for a board."""
    check_module_name(module)
    component, timing = on_a_clock(BinarySynapse(record, tunable=tunable), record.tick_ms, clock_mhz)
    notes = [
        *_RULE,
        "",
        "Parameters",
        *parameter_table(record),
        "",
        "Timing",
        *timing,
        f"  The outputs show the result of a tick, or of a load, {LATENCY} clocks after its edge.",
        f"  After reset the state is {record.weight}, both levels are 0, and nobody has spiked yet.",
    ]
    return export(component, module, title="a binary STDP synapse", ports=_ports(record), notes=notes, latency=LATENCY)


def _ports(record: BinaryRecord) -> dict[str, str]:
    ports, values = dict(_PORTS), port_values(record)
    for direction, half in record.halves.items():
        ports[f"{direction}_level"] = f"the {direction.upper()} integrator; Decay[0] is {show(half.unit)} levels"
        fraction = f"/2^{half.leak_shift}" if half.leak_shift else ""
        for name, text in _PARAMETER_PORTS.items():
            if (port := f"{direction}_{name}") in values:
                meaning = text.format(rounding=1 << half.shift >> 1, fraction=fraction).removesuffix(" + 0")
                ports[port] = f"{meaning}; {values[port]} for the parameters above"
    return ports
