"""Opens whatever the user names: captures, or the folders that hold them."""

from collections.abc import Sequence
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._profile import Profile
from rocprofpy.capture._reader import read_captures


def load(paths: Sequence[Path]) -> Profile:
    """Everything that is named, as one profile. Several captures are taken for the ranks of one job."""
    captures: list[Path] = []
    for path in paths:
        found = sorted(manifest.parent.resolve() for manifest in path.rglob(_format.MANIFEST))
        if not found:
            raise RocprofpyError(f"{path} holds no capture.")
        captures += found
    return read_captures(list(dict.fromkeys(captures)))
