"""The stored samples of counters that were collected together."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._streams import Stream
from rocprofpy.metrics._evaluation import Values


@dataclass(frozen=True)
class SampleGroup:
    """Counters that one agent collected together.

    A record's key is its dispatch's id or, for device-wide counters, its time.
    """

    description: _format.GroupFile
    stream: Stream

    @property
    def number(self) -> int:
        """The number in its file's name, by which the probe knows it."""
        digits = self.stream.path.stem.rpartition("-")[2]
        return int(digits) if digits.isdecimal() else -1

    def values(self, rows: NDArray[np.integer]) -> dict[str, Values]:
        """The samples of these records, by slot key."""
        words = self.stream.take(rows)["samples"]
        return {
            slot["key"]: Values(
                tuple(slot["extents"]),
                words[:, slot["positions"]].astype(np.float64).reshape(len(rows), *slot["extents"].values()),
            )
            for slot in self.description["slots"]
        }

    def totals(self, key: str) -> NDArray[np.float64]:
        """The sum of a slot's instances in each record. NaN if the group lacks the slot."""
        places = next((slot["positions"] for slot in self.description["slots"] if slot["key"] == key), None)
        if places is None or not self.stream.count:
            return np.full(self.stream.count, np.nan)
        return np.concatenate([own["samples"][:, places].sum(1, np.float64) for own in self.stream.windows()])


def read_groups(folder: Path, kind: str, damage: list[str]) -> list[SampleGroup]:
    return [group for path in sorted(folder.glob(f"{kind}-*.json")) if (group := _group(path, damage))]


def _group(path: Path, damage: list[str]) -> SampleGroup | None:
    samples = path.with_suffix(".bin")
    if not samples.exists():  # the probe could not set it up, and said so
        return None
    try:
        description = _format.read_json(path, _format.GroupFile)
        record = np.dtype([("key", "u8"), ("samples", "u8", (description["words"],))])
        for slot in description["slots"]:
            instances = np.arange(description["words"])[slot["positions"]]
            instances.reshape([max(extent, 0) for extent in slot["extents"].values()])
    except (OSError, ValueError, IndexError):
        damage.append(f"{path} cannot be read")
        return None
    return SampleGroup(description, Stream(samples, record, damage))
