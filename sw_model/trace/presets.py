"""Published rules, as data. Each takes its own parameters, and any other keyword of `TraceRule`."""

from typing import Any

from ..errors import choice
from ..quantities import Number, exact, positive, switch
from .rule import Trace, TraceRule


def pair(
    *,
    a_plus: Number = 0.01,
    a_minus: Number = 0.0105,
    tau_plus_ms: Number = 20,
    tau_minus_ms: Number = 20,
    interaction: str = "all-to-all",
    multiplicative: bool = False,
    **options: Any,
) -> TraceRule:
    """Pair STDP. If it is `multiplicative`, a change shrinks with the distance left to the bound that it goes to."""
    multiplicative = switch(multiplicative, "multiplicative")
    low, high = (exact(options.get(key, default), key) for key, default in (("weight_min", 0), ("weight_max", 1)))
    return TraceRule(
        pre={"x": Trace(positive(tau_plus_ms, "tau_plus_ms"), interaction)},
        post={"y": Trace(positive(tau_minus_ms, "tau_minus_ms"), interaction)},
        constants={"a_plus": a_plus, "a_minus": a_minus, "low": low, "high": high},
        on_pre="-a_minus * y" + " * (w - low) / (high - low)" * multiplicative,
        on_post="a_plus * x" + " * (high - w) / (high - low)" * multiplicative,
        **options,
    )


# Pfister and Gerstner 2006, J Neurosci 26:9673, tables 3 and 4: A2+, A3+, A2-, A3-, tau_x, tau_y, and the error E.
_PUBLISHED = {
    "visual-all-to-all-full": (5e-10, 6.2e-3, 7e-3, 2.3e-4, 101, 125, 0.33),
    "visual-all-to-all-minimal": (0, 6.5e-3, 7.1e-3, 0, 101, 114, 0.34),
    "visual-nearest-full": (8.8e-11, 5.3e-2, 6.6e-3, 3.1e-3, 714, 40, 0.22),
    "visual-nearest-minimal": (0, 5e-2, 8e-3, 0, 714, 40, 0.34),
    "hippocampal-all-to-all-full": (6.1e-3, 6.7e-3, 1.6e-3, 1.4e-3, 946, 27, 2.9),
    "hippocampal-all-to-all-minimal": (5.3e-3, 8e-3, 3.5e-3, 0, 946, 40, 3.4),
    "hippocampal-nearest-full": (4.6e-3, 9.1e-3, 3e-3, 7.5e-9, 575, 47, 2.9),
    "hippocampal-nearest-minimal": (4.6e-3, 9.1e-3, 3e-3, 0, 575, 48, 2.9),
}
AMPLITUDES = ("a2_plus", "a3_plus", "a2_minus", "a3_minus")
TRIPLET_SETS: dict[str, dict[str, Any]] = {
    name: dict(zip((*AMPLITUDES, "tau_x_ms", "tau_y_ms"), values, strict=False))
    | {"tau_plus_ms": 16.8, "tau_minus_ms": 33.7, "interaction": "nearest" if "nearest" in name else "all-to-all"}
    for name, values in _PUBLISHED.items()
}
PUBLISHED_ERRORS = {name: values[-1] for name, values in _PUBLISHED.items()}


def triplet(*, preset: str = "visual-all-to-all-full", **options: Any) -> TraceRule:
    """The triplet rule, with the parameters of one of `TRIPLET_SETS` where no keyword gives another.

    Its changes are relative, so the weight starts at 1 if that is inside its bounds. Those are by default [0, 4].
    """
    name = choice("preset", preset, TRIPLET_SETS)
    values = {key: options.pop(key, value) for key, value in TRIPLET_SETS[name].items()}
    low, high = (
        exact(options.setdefault(key, default), key) for key, default in (("weight_min", 0), ("weight_max", 4))
    )
    options.setdefault("weight", 1 if low < 1 < high else None)

    def trace(key: str) -> Trace:
        return Trace(positive(values[key], key), values["interaction"])

    return TraceRule(
        pre={"r1": trace("tau_plus_ms"), "r2": trace("tau_x_ms")},
        post={"o1": trace("tau_minus_ms"), "o2": trace("tau_y_ms")},
        constants={key: values[key] for key in AMPLITUDES},
        on_pre="-o1 * (a2_minus + a3_minus * r2)",
        on_post="r1 * (a2_plus + a3_plus * o2)",
        **options,
    )


def orchestrated(
    *,
    a: Number = 1e-3,
    beta: Number = 0.05,
    delta: Number = 2e-5,
    consolidation: Any = True,
    homeostasis: bool = True,
    tau_homeostasis_s: Number = 600,
    **options: Any,
) -> TraceRule:
    """The excitatory rule of Zenke, Agnes and Gerstner 2015 (Nat Commun 6:6922), with their 2018 homeostasis.

    It is the triplet rule (`a`), heterosynaptic plasticity (`beta`) and transmitter-induced plasticity (`delta`), and 0
    switches each off. With no `consolidation` the reference weight stays 0. With `homeostasis`, depression goes with
    the square of the post unit's slow rate over 10 Hz, and that rate starts at 2 Hz.
    """
    tau_s = positive(tau_homeostasis_s, "tau_homeostasis_s")
    return TraceRule(
        pre={"z_plus": 20},
        post={"z_minus": 20, "z_slow": 100, "rate": Trace(1000 * tau_s, jump=1 / tau_s, start=2)},
        constants={"a": a, "beta": beta, "delta": delta} | ({} if consolidation else {"w_ref": 0}),
        on_pre="delta - a * z_minus" + " * (rate / 10)^2" * switch(homeostasis, "homeostasis"),
        on_post="a * z_plus * z_slow - beta * z_minus^3 * (w - w_ref)",
        consolidation=consolidation,
        **_over(options, weight=0.1, weight_max=5, max_rate_hz=250),
    )


def inhibitory(*, eta: Number = 2e-5, target_hz: Number = 4, tau_rate_s: Number = 10, **options: Any) -> TraceRule:
    """Their inhibitory rule. It strengthens synapses while the post units' mean rate is above the target."""
    tau_s, target = positive(tau_rate_s, "tau_rate_s"), positive(target_hz, "target_hz")
    return TraceRule(
        pre={"z_pre": 20},
        post={"z_post": 20},
        population={"rate": Trace(1000 * tau_s, jump=1 / tau_s, start=target)},
        constants={"eta": eta, "target": target},
        on_pre="eta * (rate / target - 1) * (z_post + 1)",
        on_post="eta * (rate / target - 1) * z_pre",
        **_over(options, weight=0.2, weight_max=5),
    )


def learning_equation(*, eta: Number = 1e-5, w_in: Number = 1, w_out: Number = -1.0475, **options: Any) -> TraceRule:
    """The rule of Kempter, Gerstner and van Hemmen 1999 (Phys Rev E 59:4498). `w_in` and `w_out` are in `eta`s."""
    return TraceRule(
        pre={"x": 5, "rise": Trace(5, fed_by="x")},
        post={"fast": 1, "slow": 20},
        constants={"eta": eta, "w_in": w_in, "w_out": w_out},
        on_pre="eta * (w_in + fast - slow)",
        on_post="eta * (w_out + 5 * (1 / 1 - 1 / 20) * rise)",
        **_over(options, weight_max=0.1),
    )


def owl(*, eps: Number = 0.002, gamma: Number = 0.1, **options: Any) -> TraceRule:
    """The barn owl's rule of Gerstner, Kempter, van Hemmen and Wagner 1996 (Nature 383:76). It wants ticks of 5 µs."""
    return TraceRule(
        pre={"x": 0.5},
        post={"fast": 0.5, "slow": 5},
        constants={"eps": eps, "gamma": gamma},
        on_pre="eps * (gamma + 0.5 * fast - 0.2 * slow)",
        on_post="eps * 0.3 * x",
        **_over(options, weight=1, weight_max=3, pre_delay_ms=0.05, prune=True),
    )


def owl_map(
    *, eta: Number = 5e-4, w_in: Number = 0.02, w_out: Number = -0.25, slower: Number = 1, **options: Any
) -> TraceRule:
    """The rule of Kempter, Leibold, Wagner and van Hemmen 2001 (PNAS 98:4166), for ticks of 5 µs. Give it a `spread`.

    `w_in` and `w_out` are in units of `eta`, and the window is so many times `slower` than theirs.
    """
    tau0, tau1, tau2, shift = (positive(slower, "slower") * exact(ms, "tau") for ms in (0.025, 0.15, 0.25, 0.005))
    return TraceRule(
        pre={"fast": tau0, "slow": tau2},
        post={"y": tau1, "rise": Trace(tau1, fed_by="y")},
        constants={"eta": eta, "w_in": w_in, "w_out": w_out, "slope": 1 + 2 * tau1 / tau2 - tau1 / tau0},
        on_pre="eta * (w_in + y + slope * rise)",
        on_post="eta * (w_out + 2 * slow - fast)",
        **_over(options, weight_max=2, pre_delay_ms=shift),
    )


def _over(options: dict[str, Any], **defaults: Any) -> dict[str, Any]:
    return defaults | options
