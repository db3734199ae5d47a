"""A profile that can report on itself, write itself, and hold itself to a budget."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from rocprofpy import _loading
from rocprofpy._errors import RocprofpyError
from rocprofpy._loading import Location
from rocprofpy._notation import compile_pattern, split_words
from rocprofpy.analysis._report import Finding, GpuTimeline, Report, Verdict
from rocprofpy.analysis._statistics import statistics
from rocprofpy.api._arguments import File, Files, Names, Numbers, as_definitions, as_tuple
from rocprofpy.api._owned_capture import OwnedCapture
from rocprofpy.capture._kept_lines import keep_lines
from rocprofpy.capture._reader import read_capture
from rocprofpy.capture._session_copies import copy_session
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._stats import summary_text, write_stats
from rocprofpy.output._stats_choices import TIME_UNITS
from rocprofpy.output._writers import DEFAULT_FORMATS, find_writers, write_all
from rocprofpy.results._derived import with_metrics
from rocprofpy.results._profile import Profile
from rocprofpy.results._renaming import rename_kernels
from rocprofpy.results._selection import Selection, select
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._diagnosis import counter_warnings
from rocprofpy.run._outcome import planned_gaps

if TYPE_CHECKING:
    from rocprofpy.run._plan import Plan


@dataclass(frozen=True, repr=False)
class Result(Profile):
    """What a session recorded, or what `load` read. It prints as the report, and in Jupyter as the page."""

    _capture: OwnedCapture | None = field(default=None)
    _is_altered: bool = False  # from what its capture holds

    def report(self, group_by: Names = "kernel", top: int | None = None) -> Report:
        """All that `rocprofpy report --json` says: of every row, or of the `top` costliest."""
        from rocprofpy.analysis._reporting import build_report

        return build_report(self, _groupings(group_by), _row_count(top) or None)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """What limits each kernel, by its name, the costliest first."""
        rows = ((row, row.kernel and row.kernel.code_mark) for row in self._report.groups)
        return {f"{row.keys['kernel_name']}{f' #{mark}' if mark else ''}": row.verdict for row, mark in rows}

    @property
    def findings(self) -> Sequence[Finding]:
        """What to change, the most worthwhile first."""
        return self._report.findings

    @property
    def timeline(self) -> Sequence[GpuTimeline]:
        """How busy each GPU was, and its longest gaps. Empty without real times."""
        return self._report.timeline

    @cached_property
    def instructions(self) -> pl.DataFrame:
        """With `by_line` or PC samples: a row for each kernel, instruction and counter, with its line."""
        from rocprofpy.results._source_lines import instruction_table

        return instruction_table(self)

    @cached_property
    def source_lines(self) -> pl.DataFrame:
        """The same, summed for each line."""
        from rocprofpy.results._source_lines import line_table

        return line_table(self.instructions)

    def text(self, group_by: Names = "kernel", top: int | None = None, *, counters: bool = False) -> str:
        """The report as `rocprofpy report` prints it. `top=0` shows all rows, and `counters` all counters."""
        from msgspec import structs

        from rocprofpy.analysis._reporting import brief_report
        from rocprofpy.api._display import plain_text
        from rocprofpy.views.terminal._layout import terminal_width
        from rocprofpy.views.terminal._report import report_lines

        report = brief_report(self, _groupings(group_by), _row_count(top))
        if not report.groups:
            return "These results hold no kernels." + " summary() shows what else was traced." * bool(
                self.traces
            )
        if counters:
            report = structs.replace(report, named_counters=report.counter_names)
        return plain_text(report_lines(report, terminal_width(), in_full=top is not None))

    def html(self) -> str:
        """The report as a page that needs no other file."""
        from rocprofpy.views.html._page import profile_page

        return profile_page(self)

    def json(self, group_by: Names = "kernel", top: int | None = None) -> str:
        from rocprofpy.views._json import report_json

        return report_json(self.report(group_by, top))

    def statistics(self) -> dict[str, pl.DataFrame]:
        """Calls and times by name: a table for "kernel_dispatch", and one for each of `traces`."""
        self.require_dispatches()
        return {kind: table.drop("squares") for kind, table in statistics(self).items()}

    def summary(self, *, per_domain: bool = False, groups: Names = (), unit: str = "nsec") -> str:
        """The same as text: one table, or one for each domain, or one for each pattern of domains."""
        self.require_dispatches()
        if unit not in TIME_UNITS:
            raise RocprofpyError(f"The unit is one of {', '.join(TIME_UNITS)}, not {unit!r}.")
        given = [groups] if isinstance(groups, str) else groups
        patterns = [compile_pattern("The group", pattern).pattern for pattern in given]
        whole = not (per_domain or patterns)
        return summary_text(
            self, statistics(self), whole=whole, per_domain=per_domain, groups=patterns, unit=unit
        )

    def select(
        self,
        kernels: str | None = None,
        *,
        exclude: str | None = None,
        ranges: str | None = None,
        gpus: Numbers | None = None,
        ranks: Numbers | None = None,
    ) -> "Result":
        """The result with only the dispatches that the filters choose."""
        return self._altered(
            select(self, Selection(kernels, exclude, ranges, as_tuple(gpus), as_tuple(ranks)))
        )

    def derive(
        self,
        pmc: Names = (),
        *,
        metrics: Mapping[str, str] | None = None,
        metrics_file: File | None = None,
        extra_counters: Files = (),
    ) -> "Result":
        """The result with `metrics` computed from its counters, and with only `pmc` if that is given."""
        names = [*(split_words(pmc) or self.counter_names), *(metrics or ())]
        if not names:
            return self
        derived = with_metrics(self, names, as_definitions(metrics, metrics_file, extra_counters))
        named = derived.counter_names if pmc else self.named_counters
        if not pmc and named is not None:
            named = [*named, *(metrics or ())]
        return self._altered(derived, named_counters=named)

    def rename(self, *, mangled: bool = False, truncated: bool = False, by_range: bool = False) -> "Result":
        """The result with kernels named as by -M, -T or --kernel-rename."""
        return self._altered(rename_kernels(self, mangled=mangled, truncated=truncated, by_range=by_range))

    def write(
        self,
        directory: Location = ".",
        formats: str | Iterable[str] = DEFAULT_FORMATS,
        prefix: str = "profile",
        *,
        stats: bool = False,
    ) -> list[Path]:
        """Writes files named `prefix_...`, and a session's capture. A prefix that is taken gets a number."""
        self.require_dispatches()
        writers = find_writers(split_words(formats))
        destination = Destination(os.fspath(directory), prefix, self.command or [""], os.environ)
        destination.check()
        files = OutputFiles(destination.claim(os.getpid()))
        capture = capture_folder(files.prefix)
        failures = write_all(self, writers, files)
        if stats:
            write_stats(self, statistics(self), files)
        # Readers prefer a capture to the files beside it, which would undo a selection.
        if whole := None if self._is_altered else self._capture:
            copy_session(whole.folder, capture)
            whole.mark_as_written()
        else:
            capture.rmdir()
        if failures:
            raise RocprofpyError(" ".join(failures))
        return [*files.written, capture] if whole else files.written

    def check(
        self,
        budget: Location | Mapping[str, object] | None = None,
        baseline: Location | Profile | None = None,
    ) -> None:
        """Holds it to limits. A breach is an AssertionError; what cannot be checked, a RocprofpyError."""
        from rocprofpy.analysis._check import check

        __tracebackhide__ = True
        outcome = check(self, baseline, budget)
        if not outcome.passed:
            raise (AssertionError if outcome.verdict == "breach" else RocprofpyError)(outcome.text)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from rocprofpy.api._display import framed

        return framed(self.html())

    @cached_property
    def _report(self) -> Report:
        return self.report()

    def _altered(self, profile: Profile, **changes: Any) -> "Result":
        if profile is self:
            return self
        return _as_result(profile, _capture=self._capture, _is_altered=True, **changes)


def _groupings(group_by: Names) -> list[str]:
    from rocprofpy.analysis._groups import parse_groupings

    return parse_groupings("group_by", group_by)


def _row_count(top: int | None) -> int | None:
    if top is not None and top < 0:
        raise RocprofpyError(f"top is a number of rows, or 0 for all, and not {top}.")
    return top


def load(
    paths: Location | Sequence[Location], *, architecture: str | None = None, ranks: Numbers | None = None
) -> Result:
    """Opens whatever `rocprofpy report` reads. `architecture` is for files that do not name their GPU."""
    return _as_result(_loading.load(paths, architecture=architecture, ranks=as_tuple(ranks))).select(
        ranks=ranks
    )


def read_session(capture: OwnedCapture, plan: "Plan", *, is_live: bool) -> Result:
    profile, output = read_capture(capture.folder), plan.request.output
    unkept = keep_lines(capture.folder, profile)
    names = output.mangled_kernels, output.truncate_kernels, output.kernel_rename  # from a file, or Kokkos
    if any(names):
        profile = rename_kernels(profile, mangled=names[0], truncated=names[1], by_range=names[2])
    if is_live:
        return _as_result(profile, _capture=capture, partial=True, warnings=["The session is still active."])
    found = [*profile.warnings, *unkept, *counter_warnings(profile, planned_gaps(plan))]
    for warning in found:
        warnings.warn(warning, stacklevel=3)
    return _as_result(profile, _capture=capture, warnings=found)


def _as_result(profile: Profile, **changes: Any) -> Result:
    return Result(**{own.name: getattr(profile, own.name) for own in fields(profile)} | changes)
