"""The part of the probe's header from which its wrappers of traced functions are made."""

import ctypes
from collections.abc import Iterator

from ._functions import HSA_FUNCTIONS, LIBRARIES, TRACED_FUNCTIONS
from ._signatures import Signature, parse_signature

_NUMBERS = {name: number for number, name in enumerate(TRACED_FUNCTIONS)}


def wrapper_macros() -> Iterator[str]:
    """Each entry has a function's name, its number, its library's, and the fields of its `Signature`."""
    libraries = (f'X({own.traces:d}, "{own.file}", {own.missing_status})' for own in LIBRARIES if own.file)
    yield "#define FOR_EACH_LIBRARY(X) " + " ".join(libraries)
    wrapped: list[str] = []
    callbacks: list[str] = []
    for position, library in enumerate(LIBRARIES):
        for own in map(parse_signature, library.signatures):
            entry = f"X({own.symbol}, {_NUMBERS[own.symbol]}, {position}, {_fields(own)})"
            (wrapped if library.file else callbacks).append(entry)
    yield "#define FOR_EACH_WRAPPED_FUNCTION(X) " + " ".join(wrapped)
    yield "#define FOR_EACH_OMPT_EVENT(X) " + " ".join(callbacks)
    yield "#define FOR_EACH_HSA_FUNCTION(X) " + " ".join(
        f"X({own}, {_NUMBERS[own]})" for own in HSA_FUNCTIONS
    )
    event_calls = (
        own for own in TRACED_FUNCTIONS if own.startswith(("hipEventRecord", "hipStreamWaitEvent"))
    )
    yield (
        "#define IS_HIP_EVENT_CALL(n) (" + " || ".join(f"(n) == {_NUMBERS[own]}" for own in event_calls) + ")"
    )


def _fields(signature: Signature) -> str:
    places = "".join(f"\\{place:03o}" for place in signature.places)
    fields = [f'.places = "{places}"', f".place_count = {len(signature.places)}"]
    fields.append(f".output_word = {signature.output_word}")
    fields += [f".stream_place = {signature.stream_place:d}", f".has_output = {bool(signature.output):d}"]
    fields += [f".read_count = {len(signature.reads)}"]
    for number, own in enumerate(signature.reads):
        size = ctypes.sizeof(own.pointee) if own.mark == "in" else 0
        fields.append(f".reads[{number}] = {{{own.places[0]}, {size}}}")
    return ", ".join(fields)
