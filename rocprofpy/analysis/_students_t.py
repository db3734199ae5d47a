"""Student's t distribution."""

import math

_MOST_TERMS = 10_000
_PRECISION = 1e-10


def tail_probability(t: float, freedom: float) -> float:
    """The chance of a value at least as far from zero as `t`, to either side."""
    if t == 0 or math.isinf(t * t):
        return float(t == 0)
    return _incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t), t * t / (freedom + t * t))


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularized function, by its continued fraction. `rest` is 1 - x, without the rounding."""
    if x > (a + 1) / (a + b + 2):  # where the fraction converges slowly
        return 1 - _incomplete_beta(b, a, rest, x)
    # Lentz's method keeps the ratios of successive numerators and of successive denominators.
    fraction, numerators, denominators = 1.0, 1.0, 0.0
    for step in range(1, _MOST_TERMS):
        m = step // 2
        factor = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = factor * x / ((a + step - 1) * (a + step))
        numerators, denominators = 1 + term / numerators, 1 / (1 + term * denominators)
        fraction *= numerators * denominators
        if step % 2 and abs(numerators * denominators - 1) < _PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / (a * fraction)
