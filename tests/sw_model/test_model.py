import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import PlainSynapse, decimals, plain_flips, small_records

from hebbit.sw_model.binary import BinaryRule, Half, quantise
from hebbit.sw_model.binary.model import BinarySynapse
from hebbit.sw_model.binary.pairing import count_pairings
from hebbit.sw_model.errors import InputError


@settings(max_examples=300)
@given(st.integers(1, 60), decimals("0.05", 12), decimals(0, 8), st.sampled_from([1, 2, 10, 25]), st.data())
def test_counts_are_the_ceiling_of_the_users_own_formula(window, threshold, leak, rate, data):
    period = 10_000 // rate
    tdiff = data.draw(st.integers(-min(window * 11, period - 1), min(window * 11, period - 1)))
    decay, v_th, l_int = max(1 - Fraction(abs(tdiff), window * 10), 0) ** 2, Fraction(threshold), Fraction(leak) / rate
    expected = 1 if decay >= v_th else 0 if decay <= l_int else math.ceil((v_th - l_int) / (decay - l_int))
    tested, other = Half(window_ms=window, threshold=threshold, leak_per_s=leak), Half(window_ms=7, threshold=1.5)
    record = quantise(BinaryRule(tested, other) if tdiff >= 0 else BinaryRule(other, tested))
    assert count_pairings(record, period, tdiff, 10**5)[0, 0] == (expected if expected <= 10**5 else 0)


@settings(max_examples=200)
@given(small_records, st.integers(1, 20), st.data())
def test_stopping_early_misses_no_flip(record, period, data):
    tdiff = data.draw(st.integers(1 - period, period - 1))
    flips = count_pairings(record, period, tdiff, 40)[0]
    assert [flip for flip in flips if flip] == plain_flips(record, period, tdiff, 40)


@given(small_records, st.integers(0, 2**32))
def test_leaping_between_spikes_equals_stepping(record, seed):
    pre, post = np.random.default_rng(seed).random((2, 400)) < 0.15
    plain = PlainSynapse(record)
    stepped = [plain.tick(*spikes) for spikes in zip(pre, post, strict=True)]
    ticks = np.flatnonzero(pre | post)
    leapt = BinarySynapse(record).run(ticks, pre[ticks], post[ticks])
    assert leapt[["state", "ltp_level", "ltd_level"]].tolist() == [stepped[tick] for tick in ticks]


def test_a_post_spike_alone_changes_nothing():
    for tick in 0, 100:
        assert BinarySynapse(quantise()).run(tick, post=True)[["state", "ltp_level", "ltd_level"]].item() == (0, 0, 0)


@pytest.mark.parametrize("power", range(8, 47))
def test_no_long_gap_is_taken_for_a_short_one(power):
    trace = BinarySynapse(quantise()).run([0, 2**power + 10], pre=[1, 0], post=[0, 1])
    assert trace["ltp_total"][1] == 0


@pytest.mark.parametrize("bits", [None, 8])
def test_the_longest_gap_empties_the_integrator(bits):
    record = quantise(BinaryRule(Half(window_ms=6000.1, leak_per_s=900.7), integrator_bits=bits))
    levels = BinarySynapse(record).run([0, 2**47 - 1], pre=[1, 0], post=[1, 0])["ltp_level"]
    assert levels[0] > 0 == levels[1]


def test_freezing_holds_what_was_learned():
    synapse = BinarySynapse(quantise())
    learned = synapse.run([0, 50], pre=[1, 0], post=[0, 1])[-1]
    synapse.frozen = True
    frozen = synapse.run(np.arange(100, 200), pre=True, post=True)
    assert set(frozen[["state", "ltp_level", "ltd_level"]].tolist()) == {(0, learned["ltp_level"], 0)}
    assert frozen["ltp_delay"][-1] == 200**2


@pytest.mark.parametrize("ticks", [[5, 5], [3, 2], [-1], [0.5], [2**47]])
def test_bad_ticks_are_refused(ticks):
    with pytest.raises(InputError, match="ticks must"):
        BinarySynapse(quantise()).run(ticks)
