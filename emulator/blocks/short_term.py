"""Random spike trains for short-term plasticity, with what the model expects."""

from functools import partial

import numpy as np

from ...sw_model.short_term import ShortTermRecord
from ...sw_model.short_term.model import efficacies
from ..cosim.check import Check
from ..cosim.coverage import Coverage
from ..cosim.design import Design
from .rounds import Round, check_rounds

_LONGEST_GAP = 6000
_FORGOTTEN = "a spike after the last is forgotten"


def random_check(design: Design, record: ShortTermRecord, *, seed: int, rounds: int) -> tuple[Check, Coverage]:
    check, coverage = check_rounds(design, partial(_round, record), seed=seed, rounds=rounds)
    coverage.waive(_FORGOTTEN, f"not within {_LONGEST_GAP:,} ticks")
    return check, coverage


def _round(record: ShortTermRecord, random: np.random.Generator) -> Round:
    longest = min(2 * record.horizon + 2, _LONGEST_GAP)
    gaps = np.r_[np.ones(30), longest, np.geomspace(1, longest / 4 + 1, 25) * random.uniform(1, 2, 25)].astype(int)
    gaps = np.r_[random.integers(1, 4), gaps[:10], random.permutation(gaps[10:])]
    ticks = np.cumsum(gaps) - 1
    pre, efficacy = np.zeros((2, ticks[-1] + 40), np.int64)
    pre[ticks], efficacy[ticks] = 1, efficacies(record, ticks)
    situations = {
        "spikes in consecutive ticks": gaps[1:] == 1,
        "spikes with ticks between them": gaps[1:] > 1,
        _FORGOTTEN: gaps[1:] > record.horizon,
    }
    return Round({"pre": pre, "efficacy": efficacy}, situations)
