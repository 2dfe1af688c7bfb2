"""Tsodyks and Markram's short-term depression and facilitation, which scale what a spike transmits."""

from .record import ShortTermRecord, quantise
from .rule import SHORT_TERM_SETS, ShortTerm

__all__ = ["SHORT_TERM_SETS", "ShortTerm", "ShortTermRecord", "quantise"]
