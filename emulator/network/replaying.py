"""The network that puts given spikes through synapses."""

from typing import Any

from ...sw_model.rules import Record
from ...sw_model.trace import TraceRecord
from ..spikes import Events
from .network import Network


def replay_network(record: Record, pre: Events, post: Events, pairs: Any = None) -> tuple[Network, Any, int]:
    """With its synapses, and the ticks after which every spike has been learned from."""
    network = Network(tick_ms=record.tick_ms)
    ends = network.given(pre, name="pre"), network.given(post, name="post")
    ticks = max(pre.last_tick, post.last_tick) + 1
    if isinstance(record, TraceRecord):
        ticks += max(record.delays)
        ticks += -ticks % (record.spread_every or 1)
    return network, network.connect(*ends, rule=record, pairs=pairs, name="synapses"), ticks
