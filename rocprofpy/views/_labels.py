"""Kernel names and other labels, cut to a width so that they stay different from each other."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from os.path import commonprefix

from rich.cells import cell_len

from rocprofpy.binaries._short_names import CODE_MARK, ELISION, long_forms, short_forms
from rocprofpy.textfiles._printable import printable


def kernel_labels(
    kernels: Sequence[tuple[str, str | None]], width: int, others: Sequence[str] = ()
) -> list[str]:
    """A label for each pair of a name and the digits of its code, which only kernels of one name have."""
    marks = [f"{CODE_MARK}{code}" if code else "" for _, code in kernels]
    names = short_names([name for name, _ in kernels], width - max(map(len, marks), default=0), others)
    return [name + mark for name, mark in zip(names, marks, strict=True)]


def short_names(names: Sequence[str], width: int, others: Sequence[str] = ()) -> list[str]:
    """Kernel names, each cut so that it stands for no other one, nor for any of the `others`."""
    short = {name: short_name(name, width) for name in names}
    meanings: dict[str, list[str]] = {text: [] for text in short.values()}
    rivals = {name for text in meanings for name in _with_the_words_of(text, others)}
    for name in sorted(rivals | short.keys()):
        # As a filter, one name's form would also select another that has it, though that is shown longer.
        for text in {short.get(name) or short_name(name, width), *short_forms(name)}:
            if text in meanings:
                meanings[text].append(name)
    for text, alike in meanings.items():
        if len(alike) > 1:
            fits_whole = all(cell_len(name) <= width for name in alike)
            forms = {name: name for name in alike} if fits_whole else _distinct_forms(alike)
            short |= _told_apart(forms, {name for name in alike if short.get(name) == text}, width)
    return _all_different(names, short, _distinct_forms, width)


def fitted(texts: Sequence[str], width: int) -> list[str]:
    """Any labels, such as paths of ranges, each cut so that it stands for no other one."""
    short = {text: fit(printable(text), width) for text in texts}
    return _all_different(texts, short, lambda alike: {text: text for text in alike}, width)


def short_name(name: str, width: int) -> str:
    for form in map(printable, short_forms(name)):
        if cell_len(form) <= width:
            return form
    return fit(form, width)


def fit(text: str, width: int) -> str:
    """Text without its middle, since names tend to differ at either end."""
    if cell_len(text) <= width:
        return text
    tail = _start(text[::-1], (width - len(ELISION)) // 3)[::-1]
    return _start(text, width - len(ELISION) - cell_len(tail)) + ELISION + tail


def _with_the_words_of(short: str, names: Sequence[str]) -> Sequence[str]:
    """The names that might be shortened to this, found far more quickly than by shortening them all."""
    words = set(re.findall(r"\w+", short))
    for word in sorted(words, key=len):  # the short ones are mostly numbers, which rule out most
        names = [name for name in names if word in name]
    for word in () if ELISION in short else words:
        names = list(filter(re.compile(rf"{word}\b(?<!\w{word})").search, names))
    return names


def _all_different(
    names: Sequence[str], short: dict[str, str], forms_of: Callable[[list[str]], dict[str, str]], width: int
) -> list[str]:
    """The names' labels, with those that are still equal cut afresh, or as a last resort left whole."""
    for alike in _equal_labels(short):
        short |= _told_apart(forms_of(alike), set(alike), width)
    for alike in _equal_labels(short):
        short |= {name: printable(name) for name in alike}
    return [short[name] for name in names]


def _equal_labels(short: Mapping[str, str]) -> list[list[str]]:
    by_label: dict[str, list[str]] = {}
    for name, label in short.items():
        by_label.setdefault(label, []).append(name)
    return [names for names in by_label.values() if len(names) > 1]


def _distinct_forms(names: Sequence[str]) -> dict[str, str]:
    """For each name, the shortest of its long forms that no other has."""
    remaining = {name: long_forms(name) for name in names}
    forms: dict[str, str] = {}
    while remaining:
        forms |= {name: next(own, name) for name, own in remaining.items()}
        uses = Counter(forms.values())
        remaining = {
            name: own for name, own in remaining.items() if uses[forms[name]] > 1 and forms[name] != name
        }
    return forms


def _told_apart(forms: Mapping[str, str], wanted: Set[str], width: int) -> dict[str, str]:
    """For each wanted name, the start of its form and the places where that parts from the others."""
    forms = {name: printable(form) for name, form in forms.items()}
    forks = _forks(forms.values())
    return {
        name: form if cell_len(form) <= width else _around(form, forks[form], width)
        for name, form in forms.items()
        if name in wanted
    }


def _forks(texts: Iterable[str]) -> dict[str, list[int]]:
    """For each text, the positions at which it differs from some that agreed with it until there."""
    forks: dict[str, list[int]] = {text: [] for text in texts}
    pending = [list(forks)]
    while pending:
        if len(alike := pending.pop()) > 1:
            position = len(commonprefix(alike))  # noqa: RUF071 - these are no paths
            branches: dict[str, list[str]] = {}
            for text in alike:
                forks[text].append(position)
                branches.setdefault(text[position : position + 1], []).append(text)
            pending += branches.values()
    return forks


def _around(text: str, forks: Sequence[int], width: int) -> str:
    """The characters at the forks, the rest of their words, and as much else as fits."""
    kept: set[int] = set()
    for wanted in _by_importance(text, forks):
        if cell_len(_elided(text, kept | wanted)) <= width:
            kept |= wanted
    return _elided(text, kept)


def _by_importance(text: str, forks: Sequence[int]) -> Iterator[set[int]]:
    # The last forks tell it from the most similar names, so they stay where not all can.
    places = [min(fork, len(text) - 1) for fork in reversed(forks)] or [0]
    yield from ({place} for place in places)
    yield set(range(min(12, len(text))))
    for pattern in r"[^\W_]+", r"\w+":
        spans = [found.span() for found in re.finditer(pattern, text)]
        for start, end in (span for place in places for span in spans if span[0] <= place <= span[1]):
            yield set(range(max(start - 1, 0), min(end + 1, len(text))))  # or 1 would also stand for 16
    ends = [found.end() for found in re.finditer(r"\w+\W?|_", text[:200])]
    yield set(range(ends[0] if ends else 0))
    following = [found.end() for found in re.compile(r"[^\W_]+|$").finditer(text, places[0], places[0] + 200)]
    yield from (set(range(places[0], end)) for end in following)
    yield from (set(range(found.end())) for found in re.finditer(r"[^\W_]+", text[:200]))


def _elided(text: str, kept: set[int]) -> str:
    pieces, position = [], 0
    for place in [*sorted(kept), len(text)]:
        gap = text[position:place]
        pieces += [ELISION if len(gap) > len(ELISION) else gap, text[place : place + 1]]
        position = place + 1
    return "".join(pieces)


def _start(text: str, width: int) -> str:
    for length, character in enumerate(text):
        if (width := width - cell_len(character)) < 0:
            return text[:length]
    return text
