"""Reads a function's signature, and works out where a call has its arguments and where its record has them.

A line of signatures/*.txt is a prototype, and after an `=` the factors of the bytes that the call moves:

    hipError_t hipMalloc(out void** ptr, unsigned long size) = size

| Before a parameter | Also recorded                                       |
| text               | The string that it points to                        |
| in                 | The struct that it points to                        |
| out                | The pointer that a successful call leaves behind it |

A factor is a number, a parameter, a field of one, or `!` and a field that must be null.
"""

import ctypes
import re
from enum import IntEnum
from typing import Any, NamedTuple

from ._argument_types import ctype_of

WORD_BYTES = 8
# A place is one of the integer registers, then of the floating ones, and then a word of the stack.
INTEGER_PLACES = 6
REGISTER_PLACES = 8
STACK_PLACES = 16
INTO_HIGH_HALF = 0x40  # added to a place whose value shares the word before
MOST_READS = 2
LONGEST_TEXT = 2048

_HALF_WORD_BYTES = WORD_BYTES // 2
_LARGEST_IN_REGISTERS = 16
_PROTOTYPE = re.compile(r"(.+?) (\w+)\((.*)\)(?: = (.+))?")
_PARAMETER = re.compile(r"(?:(text|in|out) )?(.+) (\w+)")
_STREAM = "ihipStream_t*"
_USES_A_STREAM = re.compile(r"hip\w*(Launch|Memcpy|Memset|Prefetch|EventRecord|StreamWaitEvent)")


class stream_use_t(IntEnum):
    """What a HIP call has to do with streams, besides taking one at some place."""

    STREAM_NONE = -1
    STREAM_DEFAULT = -2
    STREAM_MADE = -3  # and returned through the first parameter


class Parameter(NamedTuple):
    mark: str | None
    type: str
    name: str
    places: range
    offset: int  # in bytes, where the record has it

    @property
    def is_recorded(self) -> bool:
        return not issubclass(ctype_of(self.type), ctypes.Array)

    @property
    def pointee(self) -> Any:
        return ctype_of(self.type.removesuffix(" const*"))


class Signature(NamedTuple):
    """A call's record is words: the result, the parameters, what `out` points to, and for each `text` or
    `in` the number of bytes that could be read. Those bytes follow, each run filled up to whole words.
    Two parameters in a row of up to 32 bits share a word.
    """

    result: str
    symbol: str
    parameters: tuple[Parameter, ...]
    byte_factors: tuple[str, ...]

    @property
    def places(self) -> list[int]:
        return [
            place + (INTO_HIGH_HALF if own.offset % WORD_BYTES else 0)
            for own in self.parameters
            if own.is_recorded
            for place in own.places
        ]

    @property
    def output_word(self) -> int:
        """The word after the parameters."""
        return 1 + sum(place < INTO_HIGH_HALF for place in self.places)

    @property
    def output(self) -> Parameter | None:
        return next((own for own in self.parameters if own.mark == "out"), None)

    @property
    def reads(self) -> list[Parameter]:
        return [own for own in self.parameters if own.mark in ("text", "in")]

    @property
    def fixed_words(self) -> int:
        return self.output_word + bool(self.output) + len(self.reads)

    @property
    def stream_place(self) -> int:
        if self.output and self.output.type == f"{_STREAM}*":
            return stream_use_t.STREAM_MADE
        # To the functions for a stream of each thread's own, a null stream is not the default one.
        if not _USES_A_STREAM.search(self.symbol) or self.symbol.endswith("_spt"):
            return stream_use_t.STREAM_NONE
        is_a_transfer = re.match("hip(Drv)?Mem(cpy|set)", self.symbol)
        unnamed = stream_use_t.STREAM_DEFAULT if is_a_transfer else stream_use_t.STREAM_NONE
        return next((own.places[0] for own in self.parameters if own.type == _STREAM), unnamed)


def words_in(size: int) -> int:
    return -(-size // WORD_BYTES)


def parse_signature(line: str) -> Signature:
    """Places the parameters as x86-64's System V convention does. Raises ValueError for any other text."""
    result, symbol, listed, factors = _groups(_PROTOTYPE, line)
    # A large result is returned through a pointer in the first register.
    integer = int(ctypes.sizeof(ctype_of(result)) > _LARGEST_IN_REGISTERS)
    floating, stack, offset = INTEGER_PLACES, REGISTER_PLACES, WORD_BYTES
    parameters = []
    for declaration in listed.split(", ") if listed else ():
        mark, type_name, name = _groups(_PARAMETER, declaration)
        size = ctypes.sizeof(ctype_of(type_name))
        count = words_in(size)
        if type_name == "float":
            first, floating = floating, floating + count
        elif size <= _LARGEST_IN_REGISTERS and integer + count <= INTEGER_PLACES:
            first, integer = integer, integer + count
        else:
            first, stack = stack, stack + count
        room = _HALF_WORD_BYTES if size <= _HALF_WORD_BYTES else count * WORD_BYTES
        offset += -offset % min(room, WORD_BYTES)
        parameters.append(Parameter(mark, type_name, name, range(first, first + count), offset))
        offset += room if parameters[-1].is_recorded else 0
    signature = Signature(result, symbol, tuple(parameters), tuple(factors.split(" * ") if factors else ()))
    if (
        floating > REGISTER_PLACES
        or stack > REGISTER_PLACES + STACK_PLACES
        or len(signature.reads) > MOST_READS
    ):
        raise ValueError(f"{symbol} takes more than a wrapper passes on")
    for factor in signature.byte_factors:
        if not factor.isdecimal() and not _is_a_number(factor.removeprefix("!"), parameters):
            raise ValueError(f"{symbol} has no number called {factor}")
    return signature


def _is_a_number(path: str, parameters: list[Parameter]) -> bool:
    kinds = {own.name: own.pointee if own.mark == "in" else ctype_of(own.type) for own in parameters}
    for name in path.split("."):
        kind = kinds.get(name)
        kinds = dict(getattr(kind, "_fields_", ()))
    return kind is not None and not issubclass(kind, (ctypes.Structure, ctypes.Array))


def _groups(pattern: re.Pattern[str], text: str) -> tuple[Any, ...]:
    if found := pattern.fullmatch(text):
        return found.groups()
    raise ValueError(f"{text!r} is no signature")
