"""Faults to plant in the gateware: a module, a piece of its source, and what a careless edit might make of it."""

import inspect

from hebbit.hdl.binary import delay, export, integrator, pairing_proof, proofs, state_bit, synapse, table_delay

FAULTS = {
    "> for >=": (integrator, "total >= threshold", "total > threshold"),
    "== for >=": (integrator, "total >= threshold", "total == threshold"),
    "a threshold one level low": (integrator, "total >= threshold", "total + 1 >= threshold"),
    "a leak that wraps": (integrator, "discard | drained[-1]", "discard"),
    "a leak with the wrong sign": (integrator, "= level - leak", "= (level + leak).as_signed()"),
    "a leak on every clock": (integrator, "m.If(live | self.reached)", "m.If(1)"),
    "no return to zero": (integrator, "discard | drained[-1]", "drained[-1]"),
    "a sum with no spare bit": (integrator, "max(bits, len(sample)) + 1", "bits"),
    "a sample added between ticks": (integrator, "Mux(learning & self.add, self.sample", "Mux(self.add, self.sample"),
    "freeze ignored": (integrator, "m.If(self.freeze)", "m.If(0)"),
    "an integrator with no reset": (
        integrator,
        "max(bits, len(sample)) + 1",
        "max(bits, len(sample)) + 1, reset_less=True",
    ),
    "a window one tick long": (delay, "half.gain * half.window**2", "half.gain * (half.window + 1) ** 2"),
    "a parabola that rises again": (delay, "(self.start | running)", "(self.start | (height != 0) | (step != 0))"),
    "a straight line for the parabola": (delay, "step + (started_gain << 1)", "step"),
    "a spike that does not restart": (
        delay,
        "Mux(self.start, peak - slope,",
        "Mux(self.start & ~running, peak - slope,",
    ),
    "a spike taken between ticks": (delay, "self.tick & (self.start | running)", "self.start | (self.tick & running)"),
    "a delay element with no reset": (
        delay,
        'Signal(self._values["peak"].bit_length())',
        'Signal(self._values["peak"].bit_length(), reset_less=True)',
    ),
    "swapped halves": (
        synapse,
        "bit.set.eq(ltp.reached), bit.clear.eq(ltd.reached)",
        "bit.set.eq(ltd.reached), bit.clear.eq(ltp.reached)",
    ),
    "tdiff 0 does not potentiate": (synapse, "ltp_delay.value", "ltp_delay.earlier"),
    "tdiff 0 also depresses": (synapse, "ltd_delay.earlier", "ltd_delay.value"),
    "a load that overtakes the ticks": (synapse, "bit.load.eq(load_0)", "bit.load.eq(self.load)"),
    "clear beats set": (state_bit, "m.Elif(self.set)", "m.Elif(self.set & ~self.clear)"),
    "a bit that toggles": (state_bit, "self.state.eq(1)", "self.state.eq(~self.state)"),
    "a new gain in mid-decay": (delay, "step + (started_gain << 1)", "step + (gain << 1)"),
    "a threshold port read too late": (
        integrator,
        'carried(carried(threshold, "threshold_0"), "threshold_1")',
        "threshold",
    ),
    "a table read one tick late": (table_delay, "window - 1, self.left - 1", "window, self.left - 1"),
    "a fractional leak that starts early": (integrator, "m.If(begun)", "m.If(1)"),
}


def plant(monkeypatch, name):
    """Put the module's component, with that edit, in the place of the real one."""
    module, good, bad = FAULTS[name]
    source = inspect.getsource(module)
    assert source.count(good) == 1, f"the gateware no longer has {good!r} exactly once"
    edited = {"__name__": module.__name__, "__package__": module.__package__}
    exec(source.replace(good, bad), edited)
    (component,) = (each for each in edited.values() if inspect.isclass(each) and each.__module__ == module.__name__)
    for user in synapse, export, proofs, pairing_proof:
        if hasattr(user, component.__name__):
            monkeypatch.setattr(user, component.__name__, component)
