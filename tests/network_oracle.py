"""A plain network, one neuron and one synapse at a time, straight from the manual's timing rules."""

from collections import defaultdict

from oracles import PlainSynapse

LIMIT = 2**23 - 1


def clamp(value):
    return max(-LIMIT, min(LIMIT, value))


def dither(tick, constant, bits):
    return tick * constant % 2**32 // 2 ** (32 - bits)


def lost(value, rate, shift, tick):
    coarse = (abs(value) + dither(tick, 0xC13FA9A9, 8)) // 256
    size = min(abs(value), (coarse * rate + dither(tick, 0x91E10DA5, shift)) // 2**shift)
    return size if value > 0 else -size


def each(values, unit):
    return int(values[unit if len(values) > 1 else 0])


class PlainNeuron:
    def __init__(self, record, unit, drive):
        self.record, self.unit, self.drive = record, unit, drive
        self.v = self.current = self.held = 0

    def tick(self, arriving, now):
        record, unit = self.record, self.unit
        if record.current:
            flow = lost(self.current, each(record.current.rate, unit), record.current.shift, now)
            self.current, arriving = clamp(self.current - flow + arriving), flow
        if self.held:
            self.held -= 1
            return False
        self.v = clamp(
            self.v
            - lost(self.v, each(record.leak.rate, unit), record.leak.shift, now)
            + (self.drive + dither(now, 0xC13FA9A9, 8)) // 256
            + arriving
        )
        if self.v < each(record.threshold, unit):
            return False
        self.v, self.held = each(record.reset, unit), each(record.hold, unit)
        return True


class PlainNetwork:
    """It takes only integer parameters and pairs from the real network. `given[name][tick]` is a set of units."""

    def __init__(self, network, given, delays, gains):
        self.given, self.delays, self.gains, self.now = given, delays, gains, 0
        self.fired = defaultdict(lambda: defaultdict(set), given)
        self.neurons = {
            group.name: [
                PlainNeuron(group.record, unit, int(drive)) for unit, drive in enumerate(group.record.drive(group.bias))
            ]
            for group in network.groups
            if group.kind == "lif"
        }
        self.projections = {}
        for each in network.projections:
            if each.name in gains:
                values = [PlainSynapse(each.record) for _ in range(len(each))]
                for synapse, bit in zip(values, each.weights.ravel(), strict=True):
                    synapse.state = int(bit)
            else:
                values = [round(weight * each.post.record.scale) for weight in each.weights.ravel()]
            self.projections[each.name] = each.pre.name, each.post.name, list(zip(*each.pairs, values, strict=True))

    def tick(self, frozen=False):
        def arrives(name, pre, unit):
            return unit in self.fired[pre][self.now - self.delays[name][unit]]

        inputs = defaultdict(int)
        for name, (pre, post, synapses) in self.projections.items():
            for source, target, value in synapses:
                if arrives(name, pre, source):
                    inputs[post, target] += self.gains[name] * value.state if name in self.gains else value
        for name, neurons in self.neurons.items():
            self.fired[name][self.now] = {
                unit for unit, neuron in enumerate(neurons) if neuron.tick(inputs[name, unit], self.now)
            }
        for name in self.gains:
            pre, post, synapses = self.projections[name]
            for source, target, synapse in synapses:
                synapse.tick(arrives(name, pre, source), target in self.fired[post][self.now], frozen)
        self.now += 1
