import math
from fractions import Fraction
from pathlib import Path

import pytest

from hebbit.lab.config import load_synapse
from hebbit.lab.pairing import pairing
from hebbit.sw_model.binary import BinaryRule, Exponential, Half, Tabulated, quantise
from hebbit.sw_model.errors import InputError


def test_an_exponential_window_in_all_three_forms(hebbit, sim):
    done = hebbit(f"pairing --tau-ms 10 --tdiff-ms=-12,0,5,20,31 --sim {sim} --json")
    expected = [math.ceil(3.95 / (math.exp(-gap / 10) - 0.05)) for gap in (12, 0, 5, 20)]
    assert [row["rtl"] for row in done.json["rows"]] == [*expected, None]
    assert done.json["agree"]
    assert done.json["ltp"]["usable_window_ms"] == pytest.approx(10 * math.log(20), abs=0.02)


def test_a_table_of_short_decimals_is_exact():
    half = Half(shape=Tabulated([[0, 0], [4, 1.2], [10, 0.3]]), threshold=2.5)
    achieved = quantise(BinaryRule(half), tick_ms=0.5).achieved.ltp
    assert achieved.window_ms == 16
    assert [achieved.decay(ms) for ms in (0, 1, 4, 7, 10, 13, 16)] == [
        Fraction(n, 100) for n in (0, 30, 120, 75, 30, 15, 0)
    ]


@pytest.mark.parametrize("bits", [None, 8])
def test_any_function_beside_a_quadratic(bits):
    bell = Half(shape=lambda ms: math.exp(-((ms - 6) ** 2)), window_ms=30)
    result = pairing(quantise(BinaryRule(Half(), bell, integrator_bits=bits), tick_ms=1), tdiff_ms=[-7, -6, -1, 5])
    assert [row.rtl for row in result.rows] == [13, 5, None, 8]  # 3.95 / (1/e - 0.05) = 12.4
    assert result.agree


def test_a_configuration_names_a_shape_for_each_direction(tmp_path):
    (tmp_path / "window.csv").write_text("Measured\ntdiff (ms);decay\n0;1\n10;0,25\n20;0\n")
    (tmp_path / "a.toml").write_text(
        "[synapse]\ndecay = 'exponential'\ntau_ms = 17\n[synapse.ltd]\ndecay = 'window.csv'"
    )
    rule = load_synapse(tmp_path / "a.toml").asked
    assert (rule.ltp.shape, rule.ltp.window_ms) == (Exponential(17), 119)
    assert (rule.ltd.decay(5), rule.ltd.window_ms) == (0.625, 20)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("decay = 'exponential'", "needs its time constant"),
        ("decay = 'exponental'", "did you mean 'exponential'"),
        ("decay = 'quadratic'\ntau_ms = 3", "only with"),
        ("decay = [1, 0.5]", "[ms, value]"),
        ("decay = [[1, 1], [2, 0]]", "start at 0 ms"),
        ("decay = [[0, 1], [2, -1]]", "0 or more"),
        ("decay = [[0, 0], [2, 0]]", "0 at every tick"),
        ("decay = 'nowhere.csv'", "nowhere.csv: cannot read it"),
    ],
)
def test_a_bad_shape_is_refused(refused, lines, cause):
    Path("a.toml").write_text(f"[synapse]\n{lines}")
    assert cause in refused("pairing a.toml --sim none")


def test_a_function_that_gives_nan_is_refused():
    with pytest.raises(InputError, match="the decay at 0 ms"):
        quantise(BinaryRule(Half(shape=lambda ms: math.nan)))
