"""What `rocprofpy check` does."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rocprofpy._atomic import atomic_write
from rocprofpy._errors import RocprofpyError
from rocprofpy.analysis._baselines import baseline_text, is_baseline
from rocprofpy.analysis._budgets import Budget, read_budget
from rocprofpy.analysis._check import check, means_for
from rocprofpy.analysis._check_result import CheckResult, Problem
from rocprofpy.analysis._kernel_means import KernelMeans
from rocprofpy.commands._common import say
from rocprofpy.commands._inputs import ReadOptions, open_baseline, open_inputs
from rocprofpy.views._junit import junit_xml
from rocprofpy.views._markdown import check_markdown
from rocprofpy.views.terminal._comparisons import check_lines
from rocprofpy.views.terminal._layout import show, terminal_width


class CheckFiles(NamedTuple):
    """The files that a check reads and writes, besides the run."""

    baseline: Path | None
    budget: Path | None
    save_baseline: Path | None
    junit: Path | None
    markdown: Path | None


def run_check(runs: Sequence[Path], files: CheckFiles, reading: ReadOptions) -> int:
    saved = files.save_baseline
    if not (saved or files.baseline or files.budget):
        raise RocprofpyError("Give --baseline or --budget to check against, or --save-baseline to make one.")
    if saved and os.path.isfile(saved) and saved.stat().st_size and not is_baseline(saved):  # noqa: PTH113
        raise RocprofpyError(f"{saved} exists and is not a baseline, so it stays. Choose another name.")
    try:
        budget = read_budget(files.budget) if files.budget else Budget()
        baseline = _baseline(files.baseline, budget, reading) if files.baseline else None
        profile = open_inputs(runs, reading)
        first_baseline = None
        if saved and baseline is None:
            first_baseline = means_for(profile, budget)
            if not (budget := _without_changes(budget)).rules:
                _save(first_baseline, saved, reading)
                return 0
        result = check(profile, baseline, budget)
    except RocprofpyError as error:
        # So that a job's page shows why, and not an earlier result.
        _write_results(CheckResult([Problem("unchecked", None, str(error))], {}), files)
        raise
    show(check_lines(result, terminal_width()))
    _write_results(result, files)
    if saved and result.passed and result.run:
        _save(first_baseline or result.run, saved, reading)
    elif saved:
        say(f"{saved} was not saved, since the check did not pass.")
    return result.exit_status


def _baseline(path: Path, budget: Budget, reading: ReadOptions) -> KernelMeans:
    return open_baseline(path, reading) or means_for(open_inputs([path], reading), budget)


def _without_changes(budget: Budget) -> Budget:
    """A budget for a first baseline, which has nothing to have changed from."""
    limits = [rule for rule in budget.rules if rule.least is not None or rule.most is not None]
    return replace(budget, rules=[replace(rule, increase=None, decrease=None) for rule in limits], fails=())


def _save(run: KernelMeans, path: Path, reading: ReadOptions) -> None:
    if run.flaws or run.values.is_empty():
        raise RocprofpyError(f"{path} was not saved. The run {next(iter(run.flaws), 'has no kernels.')}")
    _write(path, baseline_text(run, reading.selection.beyond_names))
    say(f"Wrote {path}")


def _write_results(result: CheckResult, files: CheckFiles) -> None:
    for path, text_of in (files.junit, junit_xml), (files.markdown, check_markdown):
        if path:
            _write(path, text_of(result))


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    except OSError as error:
        raise RocprofpyError(f"Cannot write {path}: {error.strerror}.") from None
