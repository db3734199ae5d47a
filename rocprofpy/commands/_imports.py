"""Imports polars and numpy, which take most of a short command's time, at the least cost."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


def forgo_blas_threads() -> None:
    """Nothing here multiplies matrices, and idle BLAS threads spin. It changes the environment."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


@contextmanager
def quick_imports() -> Iterator[None]:
    """A block for heavy imports. It changes the environment, so no program may be started after it."""
    forgo_blas_threads()
    gc.disable()  # what is imported lasts, so looking for garbage in it, now or at exit, is time lost
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
