"""The digits that tell kernels of one name apart."""

from collections import Counter
from collections.abc import Set

KernelIdentity = tuple[str, str | None]  # a name, and the digest of its code if that is known

_FEWEST_DIGITS = 4


def code_marks(kernels: Set[KernelIdentity]) -> dict[KernelIdentity, str]:
    """For the kernels that share a name, the fewest digits of their digests that tell them apart."""
    uses = Counter(name for name, _ in kernels)
    twins = [(name, code) for name, code in kernels if code and uses[name] > 1]
    digits = _FEWEST_DIGITS
    while len({(name, code[:digits]) for name, code in twins}) < len(twins):
        digits += 1
    return {(name, code): code[:digits] for name, code in twins}
