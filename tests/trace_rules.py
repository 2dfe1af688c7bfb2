"""Trace rules for the tests: published ones as users would write them, and random ones."""

import numpy as np

from hebbit.sw_model.trace import Trace, TraceRule, Window


def random_rule(seed, for_core=False):
    """For ticks of 1 ms. Between them, the seeds use every part of the description."""
    random = np.random.default_rng(seed)

    def trace():
        if random.random() < 0.2:
            return Window(
                [[0, 1], [random.integers(1, 5), round(random.uniform(-1, 1), 2)], [random.integers(5, 30), 0.1]]
            )
        interaction = random.choice(["all-to-all", "nearest"], p=[0.7, 0.3])
        return Trace(
            round(random.choice([0.4, 3, 20, 150]) * random.uniform(1, 2), 2),
            interaction,
            random.choice([1, 0.5]),
            random.choice([0, 0, 1.3]),
        )

    pre, post = ({f"{letter}{n}": trace() for n in range(random.integers(1, 3))} for letter in "xy")
    population = {"h": Trace(40, start=0.7)} if random.random() < 0.3 and not for_core else {}

    def change(sign):
        products = [
            [f"{sign * random.choice([1, 1, -0.3]) * random.uniform(0.01, 0.2):.3f}"]
            + list(random.choice([*pre, *post, *population], random.choice([0, 1, 1, 2, 3])))
            + ["w"] * (random.random() < 0.3)
            for _ in range(random.integers(1, 4))
        ]
        return " + ".join(map("*".join, products))

    low = random.choice([0, 0, -1, 0.25])
    return TraceRule(
        pre=pre,
        post=post,
        population=population,
        on_pre=change(-1) if random.random() < 0.9 else "",
        on_post=change(1),
        weight_min=low,
        weight_max=1.5,
        pre_delay_ms=0 if for_core else random.choice([0, 0, 3]),
        post_delay_ms=0 if for_core else random.choice([0, 0, 1]),
        noise=random.choice([0, 0, 0.01]),
        weight_bits=[None, None, 4, 11][random.integers(4)],
        trace_bits=[None, 10][random.integers(2)],
        max_rate_hz=random.choice([1000, 5]),
    )
