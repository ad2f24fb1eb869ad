"""The few formulas behind the figures."""

import math

_Z_95 = 1.959963984540054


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


def pass_at(k: int, samples: int, passed: int) -> float:
    """The unbiased estimate of the chance that at least one of `k` tries passes."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)
