"""A trace synapse as Verilog, under a header that is all that its user needs to read."""

from ...sw_model.quantities import Number, show
from ...sw_model.trace import TraceRecord
from ..standalone import PORTS, on_a_clock
from ..verilog import Export, check_module_name, export, parameter_table
from .synapse import TraceSynapse


def trace_verilog(record: TraceRecord, *, module: str = "hebbit_synapse", clock_mhz: Number | None = None) -> Export:
    check_module_name(module)
    synapse = TraceSynapse(record)
    component, timing = on_a_clock(synapse, record.tick_ms, clock_mhz)
    notes = [
        "Rule: a spike adds the sum of its products to the weight. Spikes in one tick count as pre before post.",
        *parameter_table(record),
        "",
        "Timing",
        *timing,
        f"  weight shows the result of a tick, or of a load, {synapse.latency} clocks after its edge.",
        f"  After reset it is {record.level}, and nobody has spiked yet.",
    ]
    ports = PORTS | {
        "freeze": "the weight holds in this tick; tie low if unused",
        "load": "overwrite the weight, on any edge; tie low if unused",
        "load_weight": "the level to load",
        "salt": "seeds the random numbers; give each synapse its own constant",
        "reference": f"the reference weight, as a level with {record.reference_shift} more bits below the point",
        "weight": f"level 0 is {show(record.weight_min)}, and level {record.top} is {show(record.weight_max)}",
    }
    return export(component, module, title="a trace STDP synapse", ports=ports, notes=notes, latency=synapse.latency)
