"""Lets one core format while another writes."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Piece = TypeVar("Piece")


def one_ahead(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Makes each piece while the one before is in use. polars and numpy release the GIL as they work."""
    source = iter(pieces)
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(lambda: next(source, None))
        while (piece := coming.result()) is not None:
            coming = worker.submit(lambda: next(source, None))
            yield piece
