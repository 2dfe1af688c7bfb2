import inspect

import pytest

from hebbit.hdl.core import core, sequencer
from hebbit.hdl.core.proofs import STREAMS
from hebbit.hdl.formal import PROVED, prove_all


@pytest.mark.long
def test_the_stream_rules_are_proved():
    assert prove_all([STREAMS], time_limit_s=300, at_once=2)[0].verdict == PROVED


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("queue.r_en.eq(o.ready)", "queue.r_en.eq(1)"),
        pytest.param("m.Elif(pending & ~self.ending)", "m.Elif(pending)", marks=pytest.mark.long),
        pytest.param(" | self.fired.valid))", "))", marks=pytest.mark.long),
    ],
    ids=["a stall is ignored", "a tick overtakes an answer", "an input meets a recurrent spike"],
)
def test_the_stream_proof_catches(good, bad, monkeypatch):
    source, edited = (
        inspect.getsource(sequencer),
        {"__name__": sequencer.__name__, "__package__": sequencer.__package__},
    )
    assert source.count(good) == 1
    exec(source.replace(good, bad), edited)
    monkeypatch.setattr(core, "Sequencer", edited["Sequencer"])
    assert "induction fails" in prove_all([STREAMS], time_limit_s=300, at_once=2)[0].verdict
