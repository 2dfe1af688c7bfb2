"""From a trace rule in physical units to its integer record. Every width and rounding is chosen here, once."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..errors import InputError, located
from ..quantities import MAX_WINDOW_TICKS, Number, nearest, positive, show
from .consolidation import quantise_consolidation
from .expression import Polynomial, add, multiply
from .feeding import unfed
from .record import (
    NOISE_DEVIATION,
    NOISE_POINT,
    REFERENCE_BITS,
    SPREAD_POINT,
    Stored,
    Term,
    TraceRecord,
    achieved_tau_ms,
    half_life_rate,
)
from .rule import MAX_WEIGHT_BITS, REFERENCE, SIDES, WEIGHT, Trace, TraceRule, Window

_TRACE_BITS = 16
_STORED_BITS, _PRODUCT_BITS = 31, 62
_OF_THE_LARGEST, _OF_THE_RANGE = 1e-5, 1e-8  # a product that is under both is negligible
_USUAL_HZ = 10
_GAP = "w - w_ref"

Row = tuple[str, str, str, str]


@dataclass(frozen=True)
class _Scaled:
    """A trace is `unit` times its stored value, which is never over `most` and is often about `usual`."""

    stored: Stored
    unit: float
    most: float
    usual: float
    row: Row


def quantise(rule: TraceRule, *, tick_ms: Number = 0.1) -> TraceRecord:
    given, rule = rule, unfed(rule)
    tick_ms, precision = positive(tick_ms, "tick_ms"), rule.trace_bits or _TRACE_BITS
    scaled = {}
    for name in rule.traces:
        if any(name in names for change in rule.changes for names in change):
            with located(name):
                scaled[name] = _scale(rule, name, tick_ms, precision)

    sizes = _sizes(rule, scaled)
    largest = max(abs(size) for each in sizes for size in each.values())
    least = min(_OF_THE_LARGEST * largest, _OF_THE_RANGE * float(rule.weight_max - rule.weight_min))
    kept = [{names: size for names, size in each.items() if abs(size) >= least} for each in sizes]
    scaled = {name: each for name, each in scaled.items() if any(name in names for side in kept for names in side)}
    bits, stochastic = _weight_bits(rule, kept)
    guard, step = min(16, 34 - bits) if stochastic else 4, (rule.weight_max - rule.weight_min) / (2**bits - 1)
    level = nearest((rule.weight - rule.weight_min) / step)
    rounded = "stochastically" if stochastic else "to the nearest"
    report = [("weight", show(rule.weight), show(rule.weight_min + level * step), f"{bits} bits, rounded {rounded}")]
    report += [each.row for each in scaled.values()]

    terms = []
    for side, change in enumerate(rule.changes):
        with located(f"on_{SIDES[side]}"):
            in_levels = _in_levels({names: change[names] for names in kept[side]}, rule, step)
            own, achieved = _terms(in_levels, side, scaled, bits, guard, precision)
        terms.append(own)
        for names, coefficient in change.items():
            share = achieved.get(names, achieved.get(_relative(names), 1)) if names in kept[side] else 0
            label = f"on_{SIDES[side]} {' '.join(names) or 'constant'}"
            report.append(
                (label, show(coefficient), f"{float(coefficient) * share:.7g}", "" if share else "zeroed: negligible")
            )

    delays = [nearest(each / tick_ms) for each in rule.delays_ms]
    if max(delays) > MAX_WINDOW_TICKS // 2:
        raise InputError(f"a learning delay may be at most {MAX_WINDOW_TICKS // 2:,} ticks")
    for name, asked, ticks in zip(SIDES, rule.delays_ms, delays, strict=True):
        if abs(ticks * tick_ms - asked) > asked / 4:
            raise InputError(
                f"{name}_delay_ms = {show(asked)} would become {show(ticks * tick_ms)}, which is another window; use "
                f"tick_ms = {show(asked)} or a fraction of it"
            )
        report += [(f"{name}_delay_ms", show(asked), show(ticks * tick_ms), f"{ticks} ticks")] * bool(asked)
    in_noise = 2 ** (guard + NOISE_POINT) / NOISE_DEVIATION / float(step)
    noise = round(rule.noise * in_noise)
    if rule.noise > rule.weight_max - rule.weight_min or (rule.noise and noise < 20):
        raise InputError(f"noise must be from {20 / in_noise:.2g} to the weight's whole range, or 0")
    report += [("noise", show(rule.noise), f"{noise / in_noise:.7g}", "a sum of four random bytes")] * bool(noise)
    spread, spread_every = nearest(rule.spread * 2**SPREAD_POINT), nearest(rule.spread_every_ms / tick_ms)
    if rule.spread:
        if not (100 <= spread <= 2**SPREAD_POINT and 1 <= spread_every <= MAX_WINDOW_TICKS):
            raise InputError("spread must be 0, or from 0.0001 to 1; and spread_every_ms from 1 to 2^16 ticks")
        if stochastic:
            raise InputError(
                "a spread is rounded to the nearest, so it needs wide weights; leave weight_bits and rounding out"
            )
        report += [("spread", show(rule.spread), f"{spread / 2**SPREAD_POINT:.7g}", f"every {spread_every} ticks")]
    with located("consolidation"):
        consolidation, rows = quantise_consolidation(rule, tick_ms, step / 2 ** (REFERENCE_BITS - bits))
    return TraceRecord(
        prune=rule.prune,
        spread=spread,
        spread_every=spread_every if spread else 0,
        consolidation=consolidation,
        traces=tuple(each.stored for each in scaled.values()),
        terms=(terms[0], terms[1]),
        delays=(delays[0], delays[1]),
        weight_bits=bits,
        guard=guard,
        stochastic=stochastic,
        noise=noise,
        level=level,
        weight_min=rule.weight_min,
        weight_max=rule.weight_max,
        tick_ms=tick_ms,
        asked=given,
        report=(*report, *rows),
    )


def _scale(rule: TraceRule, name: str, tick_ms: Fraction, precision: int) -> _Scaled:
    trace, side = rule.traces[name], int(name not in rule.pre)
    if isinstance(trace, Window):
        return _scale_window(trace, name, side, tick_ms, precision)
    return _scale_trace(trace, name, side, tick_ms, precision, rule)


def _scale_window(window: Window, name: str, side: int, tick_ms: Fraction, point: int) -> _Scaled:
    if (ticks := window.points[-1][0] // tick_ms + 1) > MAX_WINDOW_TICKS:
        raise InputError(f"its window is {ticks:,} ticks, and the limit is {MAX_WINDOW_TICKS:,}")
    times, values = np.array(window.points, float).T
    unit = np.abs(values).max()
    samples = np.interp(np.arange(ticks) * float(tick_ms), times, values) / unit * 2**point
    table = (0, *np.rint(samples[::-1]).astype(int).tolist())
    row = (
        f"{name} window",
        "",
        f"within {unit / 2 ** (point + 1):.2g}",
        f"a table of {ticks} words of {point + 2} bits",
    )
    return _Scaled(
        Stored(name=name, side=side, bits=point + 1, point=point, precision=point, table=table), unit, 1, 1, row
    )


def _scale_trace(trace: Trace, name: str, side: int, tick_ms: Fraction, precision: int, rule: TraceRule) -> _Scaled:
    tau, tau_s, start = float(trace.tau_ms / tick_ms), float(trace.tau_ms / 1000), float(trace.start / trace.jump)
    rate = half_life_rate(trace.tau_ms, tick_ms)
    is_nearest = trace.interaction == "nearest"
    # Room for a spike in every tick; or if that is less, for the highest rate and a burst on top.
    most = max(start, 1 if is_nearest else min(-1 / math.expm1(-1 / tau), float(rule.max_rate_hz) * tau_s + 10))
    above = math.ceil(math.log2(most * 2.01))
    if (point := min(precision, _STORED_BITS - above)) < min(precision, 8):
        raise InputError(f"it can reach {most:.3g}, which leaves too few bits for a spike; lower max_rate_hz or tau_ms")
    stored = Stored(
        name=name,
        side=side,
        bits=above + point,
        point=point,
        precision=precision,
        rate=rate,
        nearest=is_nearest,
        shared=name in rule.population,
        start=round(start * 2**point),
    )
    achieved = achieved_tau_ms(rate, tick_ms)
    row = (f"{name} tau_ms", show(trace.tau_ms), f"{achieved:.7g}", f"{stored.bits} bits, {point} below the point")
    return _Scaled(stored, float(trace.jump), 2.0**above, max(1, start, 0 if is_nearest else _USUAL_HZ * tau_s), row)


def _sizes(rule: TraceRule, scaled: dict[str, _Scaled]) -> list[dict[tuple[str, ...], float]]:
    """How much each product usually changes the weight, with its sign."""
    usual = {name: each.unit * each.usual for name, each in scaled.items()}
    usual |= dict.fromkeys(rule.weights, float(max(-rule.weight_min, rule.weight_max)))
    return [
        {names: float(coefficient) * math.prod(usual[name] for name in names) for names, coefficient in change.items()}
        for change in rule.changes
    ]


def _weight_bits(rule: TraceRule, sizes: list[dict[tuple[str, ...], float]]) -> tuple[int, bool]:
    """And whether to round stochastically."""
    span, every = float(rule.weight_max - rule.weight_min), [size for each in sizes for size in each.values()]
    needed = math.ceil(math.log2(span / min(map(abs, every))))
    # A change that comes with every spike is rounded the same way every time, so its error adds up.
    steady = any(set(names) <= set(rule.weights) for each in sizes for names in each)
    enough = min(max(needed + 12, 27 if steady else 22), MAX_WEIGHT_BITS)
    bits = rule.weight_bits or enough
    stochastic = rule.rounding == "stochastic" or (rule.rounding is None and (bits < enough or bits < needed + 10))
    for name, sign in ("potentiation", 1), ("depression", -1):
        most = max((size * sign for size in every), default=0)
        if 0 < most * (2**bits - 1) / span < (2**-8 if stochastic else 0.5):
            width = math.ceil(math.log2(span / most + 1)) - 8 * stochastic
            mend = f"use weight_bits = {width} or more" if width <= MAX_WEIGHT_BITS else "bring the bounds closer"
            other = "" if stochastic else ', or rounding = "stochastic"'
            raise InputError(f"with {bits}-bit weights its {name} of {most:.3g} rounds to nothing; {mend}{other}")
    return bits, stochastic


def _relative(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(_GAP if name in (WEIGHT, REFERENCE) else name for name in names))


def _in_levels(change: Polynomial, rule: TraceRule, step: Fraction) -> Polynomial:
    """The change of the level, in which `w` is the level, and _GAP that less the reference's."""
    weight: Polynomial = {(): rule.weight_min, (WEIGHT,): step}
    meanings: dict[str, Polynomial] = {name: {(name,): Fraction(1)} for name in rule.traces}
    meanings |= {WEIGHT: weight, REFERENCE: weight | {(_GAP,): -step}} if rule.consolidation else {WEIGHT: weight}
    return add(
        *(
            multiply(
                {(): coefficient / step},
                *(meanings[name] for name in names),
            )
            for names, coefficient in change.items()
        )
    )


def _terms(
    change: Polynomial, side: int, scaled: dict[str, _Scaled], weight_bits: int, guard: int, precision: int
) -> tuple[tuple[Term, ...], dict[tuple[str, ...], float]]:
    """A term for each product of the other side's traces and the weight; and each coefficient's achieved / asked."""
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], dict[tuple[str, ...], float]] = defaultdict(dict)
    for names, coefficient in change.items():
        traces, weight = [name for name in names if name in scaled], tuple({WEIGHT, _GAP} & set(names))
        others = tuple(name for name in traces if scaled[name].stored.side != side and not scaled[name].stored.shared)
        own = tuple(name for name in traces if name not in others)
        groups[others, weight][own] = float(coefficient) * math.prod(scaled[name].unit for name in traces)

    achieved: dict[tuple[str, ...], float] = {}
    terms, index = [], {name: number for number, name in enumerate(scaled)}
    for (others, weighted), products in groups.items():
        partners = [scaled[name].stored for name in others]
        most = sum(abs(size) * math.prod(scaled[name].most for name in own) for own, size in products.items())
        usual = max(abs(size) * math.prod(scaled[name].usual for name in own) for own, size in products.items())
        room = _PRODUCT_BITS - max([precision + 1, *(each.bits for each in partners)])
        wanted = max(precision + 1 - math.log2(usual), precision - 4 - math.log2(min(map(abs, products.values()))))
        point = min(math.ceil(wanted), room - _bits(most))
        point = max(point, guard - _partner_product(partners, _STORED_BITS)[2])  # so that no shift is negative
        own_bits = _bits(most * 2.0**point)

        shifts, partner_bits, partner_point = _partner_product(partners, _PRODUCT_BITS - own_bits)
        whole_bits = own_bits - point + partner_bits - partner_point
        result_point = guard
        if weighted:
            result_point = min(point + partner_point, weight_bits + guard, _PRODUCT_BITS - weight_bits - whole_bits)
        rounded = {own: round(size * 2.0**point) for own, size in products.items()}
        shares = {own: rounded[own] / (size * 2.0**point) for own, size in products.items()}
        coarse = max(abs(share - 1) for share in shares.values()) > max(2.0 ** (4 - precision), 0.005)
        for count in range(2, len(others) + 1):  # each step of the partners' product must keep enough of it
            kept_point = sum(each.point for each in partners[:count]) - sum(shifts[: count - 1])
            coarse |= kept_point + sum(math.log2(scaled[name].usual) for name in others[:count]) < min(
                precision - 4, 10
            )
        if coarse or own_bits > room or not guard <= result_point <= point + partner_point:
            factors = " ".join([*others, *max(products, key=len), *weighted]) or "no trace"
            raise InputError(
                f"the product with {factors} spans too many powers of two for 64-bit arithmetic; lower max_rate_hz, "
                "or use fewer or shorter traces in it"
            )
        achieved |= {tuple(sorted((*own, *others, *weighted))): share for own, share in shares.items()}
        terms.append(
            Term(
                products=tuple((size, tuple(index[name] for name in own)) for own, size in rounded.items()),
                partners=tuple(index[name] for name in others),
                partner_shifts=shifts,
                shift=point + partner_point - result_point,
                weight_shift=result_point - guard if weighted else None,
                own_bits=own_bits,
                partner_bits=partner_bits,
                bits=max(whole_bits + result_point, 0) + 1,
                relative=_GAP in weighted,
            )
        )
    return tuple(terms), achieved


def _partner_product(partners: list[Stored], room: int) -> tuple[tuple[int, ...], int, int]:
    """The shifts that keep it within `room` bits, and then its bits and its point."""
    if not partners:
        return (), 1, 0
    shifts, bits, point = [], partners[0].bits, partners[0].point
    for number, each in enumerate(partners[1:], 2):
        limit = _PRODUCT_BITS - partners[number].bits if number < len(partners) else room
        shifts.append(max(bits + each.bits - limit, min(point, each.point)))
        bits, point = bits + each.bits - shifts[-1], point + each.point - shifts[-1]
    return tuple(shifts), bits, point


def _bits(most: float) -> int:
    """With a margin for rounding."""
    return math.floor(math.log2(most * 1.05)) + 1
