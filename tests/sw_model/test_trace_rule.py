"""The description of a trace rule, its formula and its quantisation."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest

from hebbit.lab.config import load_synapse
from hebbit.lab.protocols import DATA, by_formula
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import Trace, TraceRule, Window, presets, quantise
from hebbit.sw_model.trace.formula import weight_change

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_formula_gives_every_reference_prediction(recordings):
    def table(name):
        return list(csv.DictReader((recordings.parent / "science" / f"{name}.csv").read_text().splitlines()))

    expected, compared = table("triplet_expected"), 0
    for row in table("triplet_parameters"):
        key = [row[name] for name in ("dataset", "scheme", "model")]
        data, interaction = row["dataset"].split("_")[0], row["scheme"].replace("_", "-")
        if row["model"] == "pair":
            rule = presets.pair(
                a_plus=row["A2_plus"],
                a_minus=row["A2_minus"],
                tau_plus_ms=16.8,
                tau_minus_ms=33.7,
                interaction=interaction,
            )
        else:
            rule = presets.triplet(preset=f"{data}-{interaction}-{row['model']}")
        wanted = [each for each in expected if list(each.values())[:3] == key]
        assert by_formula(rule, DATA[data]) == pytest.approx([float(each["dw_predicted"]) for each in wanted], abs=1e-9)
        assert [(each.dw_mean, each.dw_sem) for each in DATA[data]] == [
            (float(each["dw_mean"]), float(each["dw_sem"])) for each in wanted
        ]
        compared += len(wanted)
    assert compared == len(expected) == 138


def test_a_triplet_by_hand():
    rule = presets.triplet(a2_plus=0.005, a3_plus=0.008, a2_minus=0.003, a3_minus=0.001)
    first = -0.003 * math.exp(-10 / 33.7)
    second = math.exp(-5 / 16.8) * (0.005 + 0.008 * math.exp(-15 / 125))
    third = -(math.exp(-30 / 33.7) + math.exp(-15 / 33.7)) * (0.003 + 0.001 * math.exp(-20 / 101))
    assert weight_change(rule, [10, 30], [0, 15]) == pytest.approx(first + second + third, abs=1e-14)


@pytest.mark.parametrize("s", [-1, -0.06, -0.05, -0.02, 0, 0.3, 4])
def test_the_owl_s_rule_is_its_published_window(s):
    x = s + 0.05
    window = 0.3 * math.exp(x / 0.5) if x < 0 else 0.5 * math.exp(-x / 0.5) - 0.2 * math.exp(-x / 5)
    assert weight_change(load_synapse(EXAMPLES / "owl.toml").asked, [5 + s], [5]) == pytest.approx(
        0.002 * (0.1 + window)
    )


def test_the_orchestrated_and_inhibitory_rules_by_hand():
    near, far = math.exp(-10 / 20), math.exp(-20 / 20)
    weight = 0.1 + 2e-5 - 1e-3 * ((1200 + 1) * math.exp(-10 / 600_000) / 6000) ** 2 * near
    weight += 1e-3 * near * math.exp(-20 / 100) - 0.05 * far**3 * weight
    assert 0.1 + weight_change(load_synapse(EXAMPLES / "orchestrated.toml").asked, [10], [0, 20]) == pytest.approx(
        weight
    )
    gains = [4.1 * math.exp(-ms / 10_000) / 4 - 1 for ms in (10, 20)]
    expected = 2e-5 * (gains[0] * (near + 1) + gains[1] * near)
    assert weight_change(load_synapse(EXAMPLES / "inhibitory.toml").asked, [10], [0, 20]) == pytest.approx(expected)


def own(**options):
    return quantise(TraceRule(**{"pre": {"x": 20}, "post": {"y": 20}, "on_post": "0.01 * x"} | options))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: own(on_pre="-0.01 * yy"), "on_pre: unknown trace 'yy'; did you mean 'y'"),
        (lambda: own(on_pre="x / y"), "is not a sum of products"),
        (lambda: own(on_pre="x / 0"), "is not a sum of products"),
        (lambda: own(on_pre="exp(x)"), "is not a sum of products"),
        (lambda: own(on_pre="0.01 x"), "with \\* between the factors"),
        (lambda: own(on_pre="w * w"), "the weight w only once"),
        (lambda: own(on_pre="((9^6)^6)^6" + " * (9^6)^6" * 20), "out of range"),
        (lambda: own(on_pre="(x + y + 1)^6 * x"), "passes the limit"),
        (lambda: own(on_pre="1e999"), "finite"),
        (lambda: own(on_pre="(" * 300 + "x" + ")" * 300), "cannot read"),
        (lambda: own(post={"y": 30, "r": 10_000}, on_pre="-1e-10 * y * r^4"), "lower max_rate_hz"),
        (lambda: own(constants={"lambda": 1}), "reserved word; call it lambda_"),
        (lambda: own(on_post="x - x"), "nothing is learned"),
        (lambda: own(post={"x": 5}), "must be a new name"),
        (lambda: own(post={"y\n*/": 5}), "must be a new name"),
        (lambda: own(pre={"x": 0.001}), "must be from 0.1 to 10\\^8"),
        (lambda: own(pre={"x": Window([[0, 1], [7000, 0]])}), "the limit is 65,536"),
        (lambda: own(population={"h": Trace(5, "nearest")}), "all-to-all"),
        (lambda: own(weight=-0.5), r"weight = -0.5 is outside \[0, 1\]"),
        (
            lambda: own(weight_bits=4, rounding="nearest"),
            'rounds to nothing; use weight_bits = 7 or more, or rounding = "stochastic"',
        ),
        (lambda: own(on_post="1e-14 * x"), "rounds to nothing; bring the bounds closer"),
    ],
)
def test_a_rule_that_is_wrong_is_refused_with_the_mend(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_rule_s_text_is_never_run(tmp_path):
    with pytest.raises(InputError, match="is not a sum of products"):
        own(on_pre=f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())


def test_a_negligible_term_is_zeroed_and_reported():
    record = quantise(presets.triplet(preset="visual-all-to-all-full"))
    assert ("on_post r1", "5e-10", "0", "zeroed: negligible") in record.comparison()
    assert [len(term.products) for terms in record.terms for term in terms] == [2, 1]


def test_what_is_achieved_is_close_to_what_was_asked():
    for name in presets.TRIPLET_SETS:
        rows = [row for row in quantise(presets.triplet(preset=name)).comparison() if "zeroed" not in row[3]]
        assert np.allclose(*np.array([row[1:3] for row in rows], float).T, rtol=2e-4, atol=0)


def test_a_numpy_width_gives_the_same_record():
    plain, from_numpy = (quantise(presets.pair(weight_bits=bits)) for bits in (12, np.int64(12)))
    assert plain.fingerprint == from_numpy.fingerprint
