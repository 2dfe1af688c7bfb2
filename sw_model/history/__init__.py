"""The spike-history neuron, which is the generalised linear model of a spike train."""

from .neuron import NONLINEARITIES, SpikeHistory
from .record import HistoryRecord, quantise

__all__ = ["NONLINEARITIES", "HistoryRecord", "SpikeHistory", "quantise"]
