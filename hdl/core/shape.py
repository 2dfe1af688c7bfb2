"""What is compiled into a core. Everything else is a register."""

from dataclasses import dataclass, fields
from typing import Any

from ...sw_model.errors import InputError
from ...sw_model.quantities import switch, whole
from ...sw_model.trace import TraceRecord

MAX_UNITS = 2**15
MAX_CORE_SYNAPSES = 2**24
MAX_INTEGRATOR_BITS = 31  # a synapse is then one entry of the bus


@dataclass(frozen=True, kw_only=True)
class CoreShape:
    """An array of synapses with a row for each input and a column for each neuron, done `lanes` at a time.

    `recurrent` adds a row for each neuron. A window is at most 2^window_bits - 1 ticks. `compact` is for the
    iCE40 UP5K: the synapses are in single-port RAM, which takes two clocks a word, and pipelines are shorter.

    The synapses are binary, with their parameters in registers, unless a trace `rule` is compiled in.
    """

    inputs: int = 256
    neurons: int = 256
    recurrent: bool = False
    lanes: int = 32
    integrator_bits: int = 8
    window_bits: int = 10
    compact: bool = False
    rule: TraceRecord | None = None

    def __post_init__(self) -> None:
        limits = {"inputs": MAX_UNITS, "neurons": MAX_UNITS, "lanes": 64}
        for name, most in (limits | {"integrator_bits": MAX_INTEGRATOR_BITS, "window_bits": 17}).items():
            object.__setattr__(self, name, whole(getattr(self, name), name, 1, most))
        for name in "recurrent", "compact":
            object.__setattr__(self, name, switch(getattr(self, name), name))
        for name in "neurons", "lanes":
            if (count := getattr(self, name)) & (count - 1):
                raise InputError(f"{name} must be a power of two, such as {1 << count.bit_length()}, and not {count}")
        if self.lanes > self.neurons:
            raise InputError(f"{self.lanes} lanes are more than the {self.neurons} neurons; set lanes as well")
        if self.inputs % self.lanes:
            enough = -(-self.inputs // self.lanes) * self.lanes
            raise InputError(f"inputs must be a multiple of the {self.lanes} lanes, such as {enough}")
        if (rule := self.rule) and any(
            [*rule.delays, *(each.shared for each in rule.traces), rule.consolidation, rule.spread]
        ):
            raise InputError(
                "a core has no learning delays, population traces, consolidation or spread; the single synapse has"
            )
        if self.rows > MAX_UNITS or self.synapses > MAX_CORE_SYNAPSES:
            raise InputError(f"{self.rows:,} × {self.neurons:,} is past the limits of 2^15 rows and 2^24 synapses")

    def describe(self) -> dict[str, Any]:
        """As a result's record has it."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        return plain | {"rule": f"trace {self.rule.fingerprint:08x}" if self.rule else "binary"}

    def __str__(self) -> str:
        held = f"{self.rule.weight_bits}-bit weights" if self.rule else f"{self.integrator_bits}-bit integrators"
        return (
            f"{self.rows} rows x {self.neurons} neurons, {self.lanes} lane{'s' * (self.lanes > 1)}, "
            f"{held} ({self.synapse_bits} bits a synapse)"
        )

    @property
    def rows(self) -> int:
        return self.inputs + self.neurons * self.recurrent

    @property
    def synapses(self) -> int:
        return self.rows * self.neurons

    @property
    def synapse_bits(self) -> int:
        """The mask; and the weight, or the state bit and two integrators."""
        return 1 + (self.rule.weight_bits if self.rule else 1 + 2 * self.integrator_bits)

    @property
    def lane_bits(self) -> int:
        return (self.lanes - 1).bit_length()

    @property
    def row_bits(self) -> int:
        return (self.rows - 1).bit_length()

    @property
    def neuron_bits(self) -> int:
        return (self.neurons - 1).bit_length()

    @property
    def unit_bits(self) -> int:
        """A unit is a row or a neuron."""
        return max(self.row_bits, self.neuron_bits, 1)

    @property
    def deep(self) -> int:
        """1 where a register is wanted only to reach 100 MHz, or 0."""
        return int(not self.compact)
