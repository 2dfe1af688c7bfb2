"""What is compiled into a core. Everything else is a register."""

from dataclasses import dataclass

from ...sw_model.errors import InputError
from ...sw_model.quantities import whole

MAX_UNITS = 2**15
MAX_CORE_SYNAPSES = 2**24
MAX_INTEGRATOR_BITS = 31  # a synapse is then one entry of the bus


@dataclass(frozen=True, kw_only=True)
class CoreShape:
    """An array of synapses with a row for each input and a column for each neuron, done `lanes` at a time.

    `recurrent` adds a row for each neuron. A window is at most 2^window_bits - 1 ticks. `compact` is for the
    iCE40 UP5K: the synapses are in single-port RAM, which takes two clocks a word, and pipelines are shorter.
    """

    inputs: int = 256
    neurons: int = 256
    recurrent: bool = False
    lanes: int = 32
    integrator_bits: int = 8
    window_bits: int = 10
    compact: bool = False

    def __post_init__(self) -> None:
        limits = {"inputs": MAX_UNITS, "neurons": MAX_UNITS, "lanes": 128}
        for name, most in (limits | {"integrator_bits": MAX_INTEGRATOR_BITS, "window_bits": 17}).items():
            object.__setattr__(self, name, whole(getattr(self, name), name, 1, most))
        for name in "recurrent", "compact":
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false")
        for name in "neurons", "lanes":
            if (count := getattr(self, name)) & (count - 1):
                raise InputError(f"{name} must be a power of two, such as {1 << count.bit_length()}, and not {count}")
        if self.lanes > self.neurons:
            raise InputError(f"{self.lanes} lanes are more than the {self.neurons} neurons; set lanes as well")
        if self.inputs % self.lanes:
            enough = -(-self.inputs // self.lanes) * self.lanes
            raise InputError(f"inputs must be a multiple of the {self.lanes} lanes, such as {enough}")
        if self.rows > MAX_UNITS or self.synapses > MAX_CORE_SYNAPSES:
            raise InputError(f"{self.rows:,} × {self.neurons:,} is past the limits of 2^15 rows and 2^24 synapses")

    def __str__(self) -> str:
        return (
            f"{self.rows} rows x {self.neurons} neurons, {self.lanes} lane{'s' * (self.lanes > 1)}, "
            f"{self.integrator_bits}-bit integrators ({self.synapse_bits} bits a synapse)"
        )

    @property
    def rows(self) -> int:
        return self.inputs + self.neurons * self.recurrent

    @property
    def synapses(self) -> int:
        return self.rows * self.neurons

    @property
    def synapse_bits(self) -> int:
        """Two integrators, the state bit and the mask."""
        return 2 * self.integrator_bits + 2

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
