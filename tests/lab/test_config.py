from fractions import Fraction
from pathlib import Path

import pytest

from hebbit.lab.config import load_synapse
from hebbit.sw_model.binary import BinaryRule, Half


def test_directions_override_the_table_and_options_override_both(tmp_path):
    path = tmp_path / "a.toml"
    text = "tick_ms = 0.5\r\n[synapse]\r\nthreshold = 2.1\r\nweight = 1\r\n[synapse.ltd]\r\nwindow_ms = 30\r\n"
    path.write_bytes(text.encode("utf-8-sig"))
    assert load_synapse(path).tick_ms == Fraction(1, 2)
    assert load_synapse(path).asked == BinaryRule(Half(threshold=2.1), Half(threshold=2.1, window_ms=30), weight=1)
    assert load_synapse(path, window_ms=5, weight=0).asked == BinaryRule(Half(threshold=2.1, window_ms=5))


def test_a_leak_for_each_pairing_needs_its_rate():
    assert load_synapse(leak_per_pairing=0.05, rate_hz=20).asked.ltd.leak_per_s == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[synapse]\ntreshold = 4", "unknown key 'treshold'; did you mean 'threshold'?"),
        ("[synapse.ltd]\nwindow = 4", "ltd: unknown key 'window'; did you mean 'window_ms'?"),
        ("[synaps]", "did you mean 'synapse'?"),
        ("threshold = 4", "belongs under [synapse]"),
        ("synapse = 4", "a table is expected"),
        ("[synapse]\nrule = 'hebb'", "unknown rule 'hebb'"),
        ("[synapse]\nthreshold = nan", "threshold must be a finite number"),
        ("[synapse]\nthreshold = true", "threshold must be a number"),
        ("[synapse]\nwindow_ms = 0", "window_ms must be greater than 0"),
        ("[synapse.ltp]\nleak_per_s = -1", "ltp: leak_per_s must be 0 or more"),
        ("[synapse]\nweight = 0.5", "weight must be a whole number from 0 to 1"),
        ("[synapse]\nintegrator_bits = 0", "integrator_bits"),
        ("tick_ms = -1", "tick_ms must be greater than 0"),
        ("[synapse]\nthreshold 4", "line 2"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_key(refused, text, cause):
    Path("my.toml").write_text(text)
    message = refused("pairing my.toml --sim none")
    assert "my.toml" in message
    assert cause in message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("missing.toml", "missing.toml: cannot read it"),
        (".", "cannot read it"),
        ("--threshold 0", "threshold must be greater than 0"),
        ("--leak-per-s=-1", "leak_per_s must be 0 or more"),
        ("--window-ms nan", "window_ms must be a finite number"),
        ("--window-ms 1e300", "out of range"),
        ("--alpha 0.3", "give both"),
        ("--alpha 0.3 --beta 0.1 --threshold 2", "two ways"),
        ("--leak-per-pairing 0.1 --leak-per-s 2", "two ways"),
        ("--leak-per-pairing 0.1 --rate-hz 10,20", "one pairing rate"),
    ],
)
def test_a_bad_option_is_refused(refused, options, cause):
    assert cause in refused(f"pairing --sim none {options}")


def test_a_zero_leak_is_fine(hebbit):
    assert hebbit("pairing --leak-per-s 0 --tdiff-ms 18 --sim none --json").json["rows"][0]["model"] == 400
