"""The manual's timing rules, in a network. Rule 10 is in test_network_oracle.py."""

import itertools

import numpy as np
import pytest

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes
from hebbit.sw_model.binary import quantise
from hebbit.sw_model.binary.model import BinarySynapse, merge_trains
from hebbit.sw_model.errors import InputError


def given(network, *times_ms):
    return network.given(Spikes(times_ms, time_unit="ms"))


def one_synapse(pre, post, ms, **options):
    network = Network()
    synapse = network.connect(
        given(network, *pre), given(network, *post), **{"rule": BinaryRule(Half(leak_per_s=0))} | options
    )
    network.run(ms=ms)
    return synapse.levels("ltp").item(), synapse.levels("ltd").item()


def test_rule_1_a_time_goes_to_the_nearest_tick():
    network = Network()
    spikes = network.record_spikes(given(network, 0.3, 0.65, 1.04))
    regular = network.record_spikes(network.periodic(rate_hz=1000 / 0.35))
    network.run(ms=1.5)
    assert spikes.times_ms.tolist() == [0.3, 0.7, 1.0]
    assert regular.times_ms.tolist() == [0, 0.4, 0.7, 1.1, 1.4]


def test_rule_2_a_pre_spike_counts_when_it_arrives():
    assert one_synapse([10], [12], 30, delay_ms=5) == (0, (200 - 30) ** 2)
    network = Network()
    first, second = network.lif(1), network.lif(1)
    network.connect(given(network, 1), first, weight=1)
    network.connect(first, second, weight=1)
    with pytest.raises(InputError, match="at least a tick"):
        network.connect(first, second, weight=1, delay_ms=0)
    spikes = [network.record_spikes(each) for each in (first, second)]
    network.run(ms=5)
    assert [each.times_ms.tolist() for each in spikes] == [[1.0], [1.1]]


def test_rule_3_a_spike_transmits_and_then_depresses():
    network = Network()
    cell = network.lif(1, tau_ms=None)
    network.connect(given(network, 1), cell, weight=1)
    synapse = network.connect(given(network, 2, 3), cell, weight=0.25, rule=BinaryRule(Half(threshold=0.5), weight=1))
    network.run(ms=5)
    assert (cell.v.item(), synapse.weights.item()) == (0.25, 0)


def test_rule_4_spikes_in_one_tick_are_pre_before_post():
    assert one_synapse([10], [10], 11) == (200**2, 0)
    network = Network()
    synapse = network.connect(given(network, 1), network.lif(1), weight=1, rule=BinaryRule(weight=1))
    network.run(ms=1.1)
    assert synapse.levels("ltp").item() == 200**2


def test_rule_5_a_pre_spike_samples_only_earlier_post_spikes():
    assert one_synapse([10], [5, 10], 11) == (200**2, 150**2)


@pytest.mark.parametrize("power", [8, 15, 16, 17, 29, 30, 31, 32, 33, 46])
def test_rule_6_never_is_not_time_zero_and_no_gap_wraps(power):
    assert one_synapse([], [0, 1], 2) == (0, 0)
    late = (2**power + 10) / 10
    assert one_synapse([0], [late], (2**power + 20) / 10) == (0, 0)
    assert one_synapse([(2**power - 40) / 10], [late], (2**power + 20) / 10) == (150**2, 0)


@pytest.mark.parametrize(
    "rule", [BinaryRule(Half(threshold=1600, leak_per_s=4000)), BinaryRule(Half(threshold=2**41, leak_per_s=2**42))]
)
def test_rule_6_stored_offsets_are_rebased_invisibly(rule):
    """These leaks pass what 32 and 64 bits hold many times over. Bursts make some level outlast each rebase."""
    random, network = np.random.default_rng(0), Network()
    pre, post = (np.flatnonzero(random.random(400_000) < 0.9) for _ in range(2))
    synapse = network.connect(given(network, *pre / 10), given(network, *post / 10), rule=rule)
    model, (ticks, *spiked) = BinarySynapse(quantise(rule)), merge_trains(pre, post, also=np.arange(400_000))
    expected = model.run(ticks, *spiked)["ltp_level"][9_999::10_000]
    levels = [network.run(seconds=1) or synapse.levels("ltp").item() for _ in range(40)]
    assert levels == expected.tolist()
    assert np.count_nonzero(levels) > 20
    assert quantise(rule).ltp.leak * 400_000 > 2 ** (30 if quantise(rule).ltp.bits < 32 else 61)


@pytest.mark.parametrize("weights", list(itertools.permutations([8, 8, -8.3, -7.5])))
def test_rule_7_inputs_are_summed_exactly_and_clamped_once(weights):
    network = Network()
    cell = network.lif(1, tau_ms=None)
    for weight in weights:
        network.connect(given(network, 0), cell, weight=weight)
    network.run(ms=1)
    assert (cell.v.item(), cell.saturations) == (0.2, 0)


@pytest.mark.parametrize("inputs", [2, 537, 100_000])
def test_rule_7_a_sum_saturates_and_is_counted(inputs):
    network = Network()
    cells = network.lif(2, tau_ms=None)
    network.connect(network.periodic(inputs, rate_hz=1), cells, weight=np.tile([-8, 8], (inputs, 1)))
    network.run(ms=1)
    assert (cells.v.tolist(), cells.spike_count, cells.saturations) == ([-(2**23 - 1) / 1e6, 0], 1, 2)


def test_rule_8_two_spikes_in_a_tick_are_refused_or_merged():
    spikes = Spikes([10.1, 10.3], time_unit="ms")
    with pytest.raises(InputError, match=r"10.1 and 10.3 ms"):
        Network(tick_ms=1).given(spikes)
    assert Network(tick_ms=1).given(spikes, merge=True).merged == 1


def test_rule_9_what_is_read_is_up_to_date():
    assert one_synapse([10], [20], 21, rule=BinaryRule()) == (100**2 - 2 * 9, 0)
    assert one_synapse([10], [20], 20.1, rule=BinaryRule()) == (100**2, 0)
