"""The pairing protocol inside the simulator. It knows neither the model nor the formula."""

from dataclasses import dataclass, field

from ..cosim.driver import Driver


@dataclass
class Paired:
    """The pairings on which the RTL's bit changed, and its outputs after each tick with a spike."""

    flips: list[int] = field(default_factory=list)
    readings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PairingJob:
    """Pair until the bit has flipped and flipped back, or `most` times, or until the RTL shows that it never will.

    It shows that in one of two ways. Every signal in it is as it was after an earlier pairing, so it is going
    round in a circle. Or the integrator that would have to change the bit stayed empty for two whole pairings.
    """

    period: int
    tdiff: int
    most: int

    async def run(self, driver: Driver) -> Paired:
        gap, latency = abs(self.tdiff), driver.design.latency
        first, second = ({"pre": 1}, {"post": 1}) if self.tdiff > 0 else ({"post": 1}, {"pre": 1})
        spikes = [(first, gap - 1), (second, self.period - gap - 1)] if gap else [(first | second, self.period - 1)]

        state: int | None = int(self.tdiff < 0)
        await driver.hold(1, rst=1)
        await driver.hold(1, load=1, load_state=int(self.tdiff < 0))

        result, seen_outputs, seen_states, empty_readings = Paired(), set(), set(), 0
        for pairing in range(1, self.most + 1):
            for spike, idle_ticks in spikes:
                await driver.hold(1, tick=1, **spike)
                await driver.hold(latency)
                result.readings.append(driver.read_bits())
                outputs = driver.read()
                empty_readings = empty_readings + 1 if outputs["ltd_level" if state else "ltp_level"] == 0 else 0
                if outputs["state"] != state:
                    state, empty_readings = outputs["state"], 0
                    if state is None:
                        return result
                    result.flips.append(pairing)
                if len(result.flips) == 2 or empty_readings > 2 * len(spikes):
                    return result
                await driver.hold(idle_ticks, tick=1)
            if result.readings[-1] in seen_outputs:  # a snapshot is slow, and cannot repeat unless these do
                if (snapshot := driver.snapshot()) in seen_states:
                    break
                seen_states.add(snapshot)
            seen_outputs.add(result.readings[-1])
        return result
