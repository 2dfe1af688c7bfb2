"""The pairing protocol inside the simulator. It knows neither the model nor the formula."""

from dataclasses import dataclass
from typing import TypedDict

from ..cosim.driver import Driver

_MOST_BURSTS = 200


class Paired(TypedDict):
    start: int  # the tick of the first pairing
    flips: list[int]  # the pairings on which the bit changed
    readings: list[str]  # the outputs after each tick with a spike


@dataclass(frozen=True)
class PairingJob:
    """Pair until the bit has flipped and flipped back, or `most` times, or until the RTL shows that it never will.

    It shows that in one of two ways. Every signal in it is as it was after an earlier pairing, so it is going
    round in a circle. Or the integrator that would have to change the bit stayed empty for two whole pairings.

    A design with only the six ports has no integrator to look at, and is paired only until its first flip.
    """

    period: int
    tdiff: int
    most: int
    window: int  # the longer of the two, in ticks

    async def run(self, driver: Driver) -> Paired:
        gap, latency, ours = abs(self.tdiff), driver.design.latency, "load" in driver.design.stimulus.fields
        first, second = ({"pre": 1}, {"post": 1}) if self.tdiff > 0 else ({"post": 1}, {"pre": 1})
        spikes = [(first, gap - 1), (second, self.period - gap - 1)] if gap else [(first | second, self.period - 1)]

        state: int | None = int(self.tdiff < 0)
        result = Paired(start=0, flips=[], readings=[])
        await driver.hold(1, rst=1)
        if ours:
            await driver.hold(1, load=1, load_state=int(self.tdiff < 0))
        else:
            result["start"] = await self._teach(driver, int(self.tdiff < 0))
            if driver.read()["state"] != state:
                return result | {"readings": [driver.read_bits()]}

        seen_outputs, seen_states, empty_readings = set(), set(), 0
        for pairing in range(1, self.most + 1):
            for spike, idle_ticks in spikes:
                await driver.hold(1, tick=1, **spike)
                await driver.hold(latency)
                result["readings"].append(bits := driver.read_bits())
                outputs = driver.design.response.unpack(bits)
                empty_readings = empty_readings + 1 if outputs.get("ltd_level" if state else "ltp_level") == 0 else 0
                if outputs["state"] != state:
                    state, empty_readings = outputs["state"], 0
                    if state is None:
                        return result
                    result["flips"].append(pairing)
                if len(result["flips"]) == 1 + ours or empty_readings > 2 * len(spikes):
                    return result
                await driver.hold(idle_ticks, tick=1)
            # A snapshot is slow, and cannot repeat unless the outputs do.
            if bits in seen_outputs:
                if (snapshot := driver.snapshot()) in seen_states:
                    break
                seen_states.add(snapshot)
            seen_outputs.add(bits)
        return result

    async def _teach(self, driver: Driver, state: int) -> int:
        """Bring the bit to `state` with bursts that feed one integrator alone. Returns the ticks that it took.

        That integrator returns to zero as the bit flips, so the synapse is then as if it had been loaded.
        """
        start, sample = ("pre", "post") if state else ("post", "pre")
        ticks = 0
        for _ in range(_MOST_BURSTS):
            if driver.read()["state"] == state:
                break
            for age in range(self.window + 1):
                await driver.hold(1, tick=1, **{sample if age else start: 1})
                ticks += 1
                if driver.read()["state"] == state:
                    break
            await driver.hold(2 * self.window, tick=1)
            ticks += 2 * self.window
        return ticks
