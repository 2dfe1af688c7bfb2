"""The experiments' whole runs are long tests. These are the same code, with next to no time to learn."""

from hebbit.lab.experiments import gerbil, owl_map


def test_the_gerbil_has_no_slope_code_before_it_learns(hebbit, monkeypatch):
    monkeypatch.setattr(gerbil, "SECONDS", 1)
    done = hebbit("reproduce gerbil --quick --json --out out")
    assert (done.status, done.json["checks"][1]["holds"]) == (1, False)


def test_the_row_has_no_order_before_it_learns():
    row = owl_map.learn(0, neurons=3, seconds=1, spread=0.2)
    assert row.orders.max() < 0.1
    assert row.weights.shape == (500, 3)
