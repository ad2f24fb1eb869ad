"""The few formulas behind the figures."""

import math

_Z_95 = 1.959963984540054
_Z_POWER_80 = 0.8416212335729143


def wilson(rate: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate over `count` cases."""
    spread = _Z_95**2 / count
    centre = rate + spread / 2
    margin = _Z_95 * math.sqrt((rate * (1 - rate) + spread / 4) / count)
    return max(0.0, (centre - margin) / (1 + spread)), min(1.0, (centre + margin) / (1 + spread))


def mcnemar(fixed: int, broke: int) -> float:
    """McNemar's exact two-sided test: how often chance alone would split the flips this unevenly."""
    flips = fixed + broke
    ways = tail = 1
    for count in range(1, min(fixed, broke) + 1):
        ways = ways * (flips - count + 1) // count
        tail += ways
    return min(1.0, 2 * tail / (1 << flips))


def difference_interval(fixed: int, broke: int, cases: int) -> tuple[float, float]:
    """Bonett and Price's 95% interval for a paired difference, widened to 0 where `mcnemar` finds none."""
    up, down = (fixed + 1) / (cases + 2), (broke + 1) / (cases + 2)
    margin = _Z_95 * math.sqrt((up + down - (up - down) ** 2) / (cases + 2))
    low, high = max(-1.0, up - down - margin), min(1.0, up - down + margin)
    if mcnemar(fixed, broke) >= 0.05:
        low, high = min(low, 0.0), max(high, 0.0)
    return round(low, 4), round(high, 4)


def detectable_change(cases: int, noise: float) -> float | None:
    """The smallest true change that `mcnemar` finds 4 times in 5. None if the cases are too few for any.

    `noise` is the share of cases that flip to no effect. This is Connor's formula for a paired sample's
    size, with a continuity correction, solved for the change.
    """
    change = 1 / cases
    for _ in range(40):
        flipping = min(1.0, noise + change)
        spread = _Z_95 * math.sqrt(flipping) + _Z_POWER_80 * math.sqrt(max(flipping - change**2, 0))
        change = spread / math.sqrt(cases) + 1 / cases
    return round(change, 4) if change + noise <= 1 else None


def pass_at(k: int, samples: int, passed: int) -> float:
    """The unbiased estimate of the chance that at least one of `k` tries passes."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)
