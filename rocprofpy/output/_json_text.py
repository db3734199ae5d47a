"""Writes a JSON document whose long lists arrive a piece at a time."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from rocprofpy.output._json_rows import ROW_SEPARATOR, compact


def dump(value: Any, file: BinaryIO) -> None:
    """Like json.dump, but an iterator of `rows` is one list, and a function is called when it is reached."""
    if callable(value):
        dump(value(), file)
    elif isinstance(value, Iterator):
        file.write(b"[" + next(value, b"").removeprefix(ROW_SEPARATOR.encode()))
        file.writelines(value)
        file.write(b"]")
    elif isinstance(value, dict) and value:
        for position, (key, item) in enumerate(value.items()):
            file.write(f"{',' if position else '{'}{compact(key)}:".encode())
            dump(item, file)
        file.write(b"}")
    elif isinstance(value, list) and value and callable(value[0]):
        for position, item in enumerate(value):
            file.write(b"," if position else b"[")
            dump(item, file)
        file.write(b"]")
    else:
        file.write(compact(value).encode())
