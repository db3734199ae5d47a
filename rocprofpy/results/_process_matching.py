"""Matches the processes of a run between passes, for captures and imported files alike."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Recorded = TypeVar("Recorded")  # what one process recorded in one pass
Trait = Callable[[Recorded], Hashable]

_PIDS_SHOWN = 8


@dataclass(frozen=True)
class Partners(Generic[Recorded]):
    """One process through the passes."""

    by_pass: dict[int, Recorded]
    has_doubles: bool = False  # processes of other passes that it may be, and to which it is not joined


def match_processes(
    passes: Sequence[Sequence[Recorded]],
    *,
    identity: Trait[Recorded],
    work: Trait[Recorded],
    hints: Sequence[Trait[Recorded]],
) -> list[Partners[Recorded]]:
    """Partners have the same `identity`, such as a rank. The order of their births counts for nothing.

    Several with one identity are told apart by their `work`, and then by each of the `hints`. The work is
    what was launched, with an exact count for each dispatch, or None where the passes share no such count.
    """

    def resolve(
        members: list[tuple[int, Recorded]], traits: Sequence[Trait[Recorded]]
    ) -> Iterator[Partners[Recorded]]:
        numbers = {number for number, _ in members}
        if len(members) == len(numbers):
            yield from [Partners(dict(members))] if members else []
        elif len(numbers) == 1:
            yield from (Partners(dict([member])) for member in members)
        elif traits:
            unsettled = []
            for alike in _split(members, traits[0]):
                if {number for number, _ in alike} == numbers:
                    yield from resolve(alike, traits[1:])
                else:
                    unsettled += alike
            yield from resolve(unsettled, traits[1:])
        elif len(done := {work(own) for _, own in members}) == 1 and None not in done:
            yield from _in_turn(members)  # whichever goes with which, the work is the same
        else:
            yield from (Partners(dict([member]), has_doubles=True) for member in members)

    everyone = [(number, own) for number, processes in enumerate(passes) for own in processes]
    position = {id(own): at for at, (_, own) in enumerate(everyone)}
    matched = [found for alike in _split(everyone, identity) for found in resolve(alike, [work, *hints])]
    return sorted(matched, key=lambda found: position[id(found.by_pass[min(found.by_pass)])])


def doubles_warning(pids: Sequence[int]) -> str:
    shown = ", ".join(map(str, pids[:_PIDS_SHOWN])) + (" and more" if len(pids) > _PIDS_SHOWN else "")
    return (
        f"Nothing tells which of the processes {shown} is which in the other passes, so they are not joined: "
        "each has the counters of its own pass, and their dispatches count once for every pass. "
        "Give each a rank, such as RANK=0, or count in one pass with --rotate."
    )


def _split(
    members: Iterable[tuple[int, Recorded]], trait: Trait[Recorded]
) -> list[list[tuple[int, Recorded]]]:
    parts: dict[Hashable, list[tuple[int, Recorded]]] = {}
    for member in members:
        parts.setdefault(trait(member[1]), []).append(member)
    return list(parts.values())


def _in_turn(members: Iterable[tuple[int, Recorded]]) -> Iterator[Partners[Recorded]]:
    by_pass: dict[int, list[Recorded]] = {}
    for number, own in members:
        by_pass.setdefault(number, []).append(own)
    for turn in range(max(map(len, by_pass.values()))):
        yield Partners({number: own[turn] for number, own in by_pass.items() if turn < len(own)})
