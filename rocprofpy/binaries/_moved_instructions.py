"""Lines for instructions that lost theirs, when the compiler merged, bundled or moved them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocprofpy.binaries._line_tables import FunctionLines, Place

_REGISTER = re.compile(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])")
_LOAD = re.compile(r"(global|flat|buffer)_load|ds_(read|load)")
_WITHOUT_RESULT = re.compile(r"\w+_store|ds_write|s_(c?branch|cmp|bitcmp|setpc)|v_cmpx?_\w+_e32|\w+_atomic")
_BRANCH = re.compile(r"s_c?branch\w* (\d+)$")
_CLAUSE = re.compile(r"s_clause (0x[0-9a-f]+)$")  # a Radeon's; the low 6 bits are its length less one
_VECTOR_ADDRESS = re.compile(r"(?:(?:global|flat)_store\w*|(?:\w+_load|buffer_store)\w* \S+) (v\S+)")
_WAIT = re.compile(r"s_(wait|nop|delay|clause)")


class _Operands(NamedTuple):
    written: set[str]
    read: set[str]


def branch_target(address: int, text: str) -> int | None:
    found = _BRANCH.match(text)
    return address + 4 + 4 * ((int(found[1]) ^ 0x8000) - 0x8000) if found else None


def inferred_places(
    lines: FunctionLines, addresses: Sequence[int], texts: Sequence[str], places: Sequence[Place | None]
) -> dict[int, Place]:
    """By index. Such an instruction goes with the first that uses its result, or else with its neighbour."""
    operands = list(map(_operands, texts))
    users = _first_users(operands)
    hoisted = _hoisted_loads(lines, addresses, texts, operands, users)
    inferred: dict[int, Place] = {}
    for index in reversed(range(len(places))):
        if (places[index] is None or index in hoisted) and (user := users.get(index)) is not None:
            place = inferred.get(user) or places[user]
            inferred |= {index: place} if place and place != places[index] else {}
    for index, maker in _address_makers_in_clauses(lines, addresses, texts, operands, users):
        place = places[maker]
        inferred |= {index: place} if place and place != places[index] else {}
    neighbour = next(filter(None, places), None)
    for index, place in enumerate(places):
        neighbour = place or inferred.get(index) or neighbour
        if place is None and neighbour:
            inferred[index] = neighbour
    return inferred


def _operands(text: str) -> _Operands:
    first, _, others = ("", "", text) if _WITHOUT_RESULT.match(text) else text.partition(",")
    return _Operands(_registers(first), _registers(others))


def _registers(text: str) -> set[str]:
    return {
        f"{bank}{number}"
        for bank, only, first, last in _REGISTER.findall(text)
        for number in range(int(only or first), int(only or last) + 1)
    }


def _first_users(operands: Sequence[_Operands]) -> dict[int, int]:
    writers: dict[str, int] = {}
    users: dict[int, int] = {}
    for index, (written, read) in enumerate(operands):
        for register in read & writers.keys():
            users.setdefault(writers[register], index)
        writers |= dict.fromkeys(written, index)
    return users


def _hoisted_loads(
    lines: FunctionLines,
    addresses: Sequence[int],
    texts: Sequence[str],
    operands: Sequence[_Operands],
    users: dict[int, int],
) -> set[int]:
    """Loads for a later loop that have no row of their own, and so seem to be of the line before them.

    A load that is where it was written starts a row, or follows the sum that makes its address.
    """
    targets = (
        (branch_target(address, text), address) for address, text in zip(addresses, texts, strict=True)
    )
    loop_starts = {target for target, address in targets if target is not None and target <= address}
    suspects, in_place = {}, set()
    row, others, written = None, 0, set[str]()
    for index, (address, text) in enumerate(zip(addresses, texts, strict=True)):
        if (own := lines.row_of(address)) is not row:
            row, others, written = own, 0, set()
        if row and _LOAD.match(text):
            if not others or written & operands[index].read:
                in_place.add(row[1:])
            elif index in users and any(address < start <= addresses[users[index]] for start in loop_starts):
                suspects[index] = row[1:]
        others += not _WAIT.match(text)
        written |= operands[index].written
    return {index for index, spot in suspects.items() if spot not in in_place}


def _address_makers_in_clauses(
    lines: FunctionLines,
    addresses: Sequence[int],
    texts: Sequence[str],
    operands: Sequence[_Operands],
    users: dict[int, int],
) -> Iterator[tuple[int, int]]:
    """Accesses that share the row of the first in their clause, each with what made its own address."""
    feeders = defaultdict(list)
    for writer, user in users.items():
        feeders[user].append(writer)
    for start, text in enumerate(texts):
        if not (clause := _CLAUSE.match(text)):
            continue
        for index in range(start + 2, min(start + 2 + (int(clause[1], 16) & 0x3F), len(texts))):
            found = _VECTOR_ADDRESS.match(texts[index])
            makers = [own for own in feeders[index] if found and operands[own].written & _registers(found[1])]
            if makers and lines.row_of(addresses[index]) is lines.row_of(addresses[start]):
                yield index, max(makers)
