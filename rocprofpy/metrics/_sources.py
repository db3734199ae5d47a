"""Where a user's definitions come from: the same for a run, a session and stored results."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rocprofpy._errors import RocprofpyError

if TYPE_CHECKING:
    from rocprofpy.metrics._definitions import Catalogue
    from rocprofpy.metrics._entries import Definition

# The columns and figures that every dispatch has, beside which a metric is shown.
RESERVED_NAMES = frozenset(
    {
        *("duration_ns", "steady_duration_ns", "calls", "waves_per_simd", "start_ns", "end_ns"),
        *(
            "kernel_name",
            "range_name",
            "range_path",
            "range_stack",
            "kernel_code",
            "process_key",
            "wave_size",
        ),
        *(f"{owner}_id" for owner in ("process", "dispatch", "correlation", "agent", "queue", "stream")),
        *("thread_id", "kernel_id", "launch_stack"),
        *(f"{size}_{axis}" for size in ("grid", "workgroup") for axis in ("x", "y", "z", "size")),
        *("group_segment_bytes", "lds_bytes", "scratch_bytes", "vgpr_count", "agpr_count", "sgpr_count"),
    }
)


class Definitions(NamedTuple):
    """The definitions of counters and metrics beyond the built-in ones."""

    replacement: Path | None = None  # -m
    extras: tuple[Path, ...] = ()  # -E
    inline: tuple[str, ...] = ()  # --metric, each as NAME=FORMULA
    rocm_roots: tuple[Path, ...] = ()

    @property
    def inline_names(self) -> tuple[str, ...]:
        return tuple(text.partition("=")[0].strip() for text in self.inline)

    def load(self, architecture: str, stored: "Sequence[Definition] | None" = None) -> "Catalogue":
        """`stored` are a past run's own, which `extras` and `inline` override."""
        from rocprofpy.metrics._catalogue import load_catalogue

        return load_catalogue(
            architecture,
            replacement=self.replacement,
            extras=self.extras,
            inline=self.inline,
            rocm_roots=self.rocm_roots,
            stored=stored,
        )


def check_metric_names(names: Iterable[str]) -> None:
    if taken := [name for name in names if name in RESERVED_NAMES]:
        raise RocprofpyError(f"Every run has a {taken[0]} of its own. Give the metric another name.")
