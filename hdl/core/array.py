"""The array of synapses: skewed banks, with a lane of the rule on each."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from ..flow import Flow, Timed, latest
from ..stages import Stages
from .host import Host, Store, ram
from .lanes import carry, count, rotate, select
from .register_file import RegisterFile
from .sequencer import SHORTEST_QUEUE, visit_signature
from .sums import REVISIT_CLOCKS, Sums


class SynapseArray(wiring.Component):
    """Does each `line` that it is given, a row or a column, one word of `lanes` synapses at a time.

    Synapse (row, column) is in bank (row + column) mod lanes, so a word of a row and a word of a column each have
    one synapse in every bank. The lanes stay with their banks, and each looks up the sample of its own `partner`.
    Only the weights are rotated, on their way to the `sums`.

    A line comes at most once in a sweep, and the queue holds them all. So no synapse is read while it is still in
    the pipeline, and nothing stalls or is forwarded.
    """

    line: Any
    partner: Any
    by_column: Signal
    ticking: Signal
    busy: Signal

    def __init__(self, host: Host, registers: RegisterFile, sums: Sums, lanes: list) -> None:
        self._host, self._registers, self._sums, self._shape = host, registers, sums, host.addresses.shape
        shape = self._shape
        self._from_ram = 2 * shape.deep  # one register beside the RAM, and one for the way across the chip
        self._lanes = lanes
        host.access_clocks += lanes[0].latency
        super().__init__(
            {
                "line": In(visit_signature(shape, own=self._lanes[0].own.shape())),
                "partner": In(visit_signature(shape, partner=self._lanes[0].partner.shape())),
                "by_column": In(1),
                "ticking": In(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, registers, shape, lanes = self._host, self._registers, self._shape, self._lanes
        m.submodules += lanes
        depth, word_bits = shape.synapses // shape.lanes, shape.neuron_bits - shape.lane_bits
        banks = [ram(m, f"bank{n}", shape.synapse_bits, depth) for n in range(shape.lanes)]
        learning = Signal()
        m.d.sync += learning.eq(self.ticking & registers["learning"])
        valid, unit, word, own, waiting = self._words(m)

        # The host's synapse goes down the pipeline as part of its row. A clear goes a word at a time.
        hosts_word = Mux(host.clear, host.index, host.index[shape.lane_bits :])
        hosts_lane = Signal(shape.lane_bits, reset_less=True)
        m.d.sync += hosts_lane.eq(host.index[shape.neuron_bits :] + host.index)

        with Stages(m, valid=valid, own=own, by_column=self.by_column) as s:
            s.loading, s.clear = host.write["synapses"] | host.clear, host.clear
            s.unit = Mux(host.active, hosts_word[word_bits:], unit)[: len(unit)]
            s.word = Mux(host.active, hosts_word[:word_bits], word)
            s.cut()

            s.expect(2 + self._from_ram, **self._partners(m, s))
            read_at = carry(s, "read_at", self._addresses(s))
            s.cut()

            words = carry(s, "word", [read.data for read, _ in banks], self._from_ram)
            partners = [s[f"partner{n}"] for n in range(shape.lanes)]
            for lane, each, partner in zip(lanes, words, partners, strict=True):
                m.d.comb += [lane.word.eq(each), lane.partner.eq(partner), lane.own.eq(s.own)]
                m.d.comb += [lane.by_column.eq(s.by_column), lane.learning.eq(learning)]
            with Stages(m, lane=hosts_lane) as chosen:
                m.d.comb += host.read["synapses"].eq(select(chosen, "choice", words, "lane"))
            transmitting = self._transmit(m, s)
            s.exists = Cat(lane.exists for lane in lanes)
            s.cut(lanes[0].latency)

            self._count(m, s)
            for n, lane in enumerate(lanes):
                s[f"result{n}"] = Mux(host.active, host.data[: shape.synapse_bits], lane.result)
                s[f"write{n}"] = (s.valid & lane.changed) | (s.loading & (s.clear | (hosts_lane == n)))
            write_at = carry(s, "write_at", self._addresses(s))

            for n, (read, write) in enumerate(banks):
                m.d.comb += [write.data.eq(s[f"result{n}"]), write.en.eq(s[f"write{n}"])]
                if shape.compact:  # words come on every second clock, and are written an odd number of clocks later
                    shared = Signal.like(read.addr, name=f"address{n}")
                    m.d.comb += shared.eq(Mux(write.en, write_at[n], read_at[n]))
                    m.d.comb += [read.addr.eq(shared), write.addr.eq(shared), read.en.eq(~write.en)]
                else:
                    m.d.comb += [read.addr.eq(read_at[n]), write.addr.eq(write_at[n])]
            m.d.comb += self.busy.eq(waiting | s.busy | transmitting)
        return m

    def _words(self, m: Module) -> tuple[Value, Value, Value, Value, Value]:
        """Queue the lines, and count through the words of each. Returns valid, unit, word, own, and busy."""
        shape, line = self._shape, self.line
        unit, own = Signal.like(line.unit), Signal.like(line.own)
        width = len(Cat(unit, own))
        m.submodules.queue = queue = SyncFIFOBuffered(width=width, depth=max(shape.rows, shape.neurons, SHORTEST_QUEUE))
        m.d.comb += [queue.w_en.eq(line.valid), queue.w_data.eq(Cat(line.unit, line.own))]

        word, last = (Signal(shape.unit_bits - shape.lane_bits, name=name) for name in ("word", "last"))
        running, turn, recent = Signal(), Signal(init=1), Signal(REVISIT_CLOCKS - 1)
        end = Mux(self.by_column, self._registers["last_row"], self._registers["last_neuron"])
        m.d.sync += [last.eq(end[shape.lane_bits :]), recent.eq(Cat(queue.r_en & queue.r_rdy, recent))]
        if shape.compact:
            m.d.sync += turn.eq(~turn)
        with m.If(turn):
            m.d.sync += word.eq(word + 1)
            with m.If(~running | (word == last)):
                m.d.comb += queue.r_en.eq(~recent.any())
                m.d.sync += [running.eq(queue.r_en & queue.r_rdy), word.eq(0), Cat(unit, own).eq(queue.r_data)]
        return running & turn, unit, word, own, running | queue.level.any()

    def _addresses(self, s: Stages) -> list[Value]:
        shape = self._shape
        low, word_bits = shape.lane_bits, shape.neuron_bits - shape.lane_bits
        along_row = Cat(s.word[:word_bits], s.unit)
        return [
            Mux(s.by_column, Cat(s.unit[low : shape.neuron_bits], self._across(s, n), s.word), along_row)
            for n in range(shape.lanes)
        ]

    def _partners(self, m: Module, at: Stages) -> dict[str, Value]:
        """Each lane has its own copy of every unit's sample, which costs RAM where a rotator would cost LUTs."""
        host, shape, partner = self._host, self._shape, self.partner
        rams = [ram(m, f"samples{n}", len(Cat(partner.partner)), 2 << shape.unit_bits) for n in range(shape.lanes)]
        with Stages(m, valid=host.clear | partner.valid, sample=Mux(host.clear, 0, partner.partner)) as s:
            s.place = Mux(host.clear, host.index[: shape.unit_bits + 1], Cat(partner.unit, self.by_column))
            s.cut(shape.deep)
            for _, write in rams:
                m.d.comb += [write.addr.eq(s.place), write.data.eq(s.sample), write.en.eq(s.valid)]

        with Stages(m) as s:
            places = [Cat(self._across(at, n), at.word, ~at.by_column) for n in range(shape.lanes)]
            for (read, _), place in zip(rams, carry(s, "place", places), strict=True):
                m.d.comb += read.addr.eq(place)
            samples = carry(s, "sample", [read.data for read, _ in rams], self._from_ram)
        return {f"partner{n}": sample for n, sample in enumerate(samples)}

    def _across(self, s: Stages, bank: int) -> Value:
        """The place in its word of the partner whose synapse is in this bank."""
        low = self._shape.lane_bits
        return (bank - s.unit[:low])[:low]

    def _transmit(self, m: Module, at: Stages) -> Value:
        """Returns whether it is busy."""
        shape, sums, gains = self._shape, self._sums, Store(m, self._host, "gains")
        m.d.comb += gains.address.eq(at.unit)
        with Stages(m, back=(-at.unit[: shape.lane_bits])[: shape.lane_bits]) as s:
            weights = [
                Timed(each, s.clocks) for each in rotate(s, "turned", [lane.weight for lane in self._lanes], "back")
            ]
        flow, valid = Flow(m, shape.deep), Timed(at.valid & self.ticking & ~at.by_column, 0)
        amounts = self._lanes[0].transmitted(flow, Timed(gains.data, gains.latency), weights)
        time = latest([*amounts, *weights]) or 0
        m.d.comb += [
            sums.adding.eq(flow.at(valid, time)),
            sums.word.eq(flow.at(Timed(at.word, 0), time)),
            sums.lanes.eq(Cat(flow.at(each, time)[-1] for each in weights)),
            *(port.eq(flow.at(amount, time)) for port, amount in zip(sums.amounts, amounts, strict=True)),
        ]
        return Cat(flow.at(valid, each) for each in range(time + 1)).any()

    def _count(self, m: Module, at: Stages) -> None:
        add = self._registers.add
        with Stages(m, valid=at.valid & self.ticking, by_column=at.by_column, exists=at.exists) as s:
            s.reached = Cat(lane.reached for lane in self._lanes)
            s.cut()
            count(s, exists=s.exists, reached=s.reached)
            m.d.comb += add["operations"].eq(Mux(s.valid & ~s.by_column, s.exists, 0))
            for side, name in enumerate(["ltd_reached", "ltp_reached"]):
                if name in add:
                    m.d.comb += add[name].eq(Mux(s.valid & (s.by_column == side), s.reached, 0))
