"""How users write lists, numbers, switches and patterns: the same in every command, file and session."""

import re
from collections.abc import Iterable

from rocprofpy._errors import RocprofpyError

_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "off", "f", "n", "0"), False),
}


def split_words(given: str | Iterable[str]) -> tuple[str, ...]:
    """The words of one text or several, parted by spaces, commas, semicolons or quotes."""
    text = given if isinstance(given, str) else " ".join(given)
    return tuple(re.findall(r"""[^\s,;"']+""", text))


def required_words(option: str, given: Iterable[str], kind: str) -> tuple[str, ...]:
    """The words of every use of an option. An option that is used has to have one."""
    uses = list(given)
    if uses and not split_words(uses):
        raise RocprofpyError(f"{option} needs at least one {kind}.")
    return split_words(uses)


def parse_indices(option: str, given: Iterable[str]) -> tuple[int, ...]:
    """The numbers of GPUs or ranks."""
    words = required_words(option, given, "number")
    if not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words):
        raise RocprofpyError(f"{option} takes numbers from 0, such as 0 1 2, not {' '.join(words)[:40]!r}.")
    return tuple(map(int, words))


def truth(word: str) -> bool | None:
    """The value of a switch, or None for a word that is neither true nor false."""
    return _TRUTH.get(word.strip().lower())


def compile_pattern(what: str, text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise RocprofpyError(
            f"{what} {text[:200]!r} is not a regular expression: {error}. For any text write .*, "
            "and put a backslash before a literal parenthesis or star."
        ) from None
