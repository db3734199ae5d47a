"""What `rocprofpy check` does."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocprofpy._errors import RocprofpyError
from rocprofpy.analysis._baselines import baseline_text, is_baseline
from rocprofpy.analysis._budgets import Budget, read_budget
from rocprofpy.analysis._check import check, snapshot_for
from rocprofpy.analysis._check_result import CheckResult, Problem
from rocprofpy.analysis._kernel_means import Snapshot
from rocprofpy.commands._common import say
from rocprofpy.commands._inputs import open_baseline, open_inputs
from rocprofpy.views._junit import junit_xml
from rocprofpy.views._markdown import check_markdown
from rocprofpy.views.terminal._comparisons import check_lines
from rocprofpy.views.terminal._layout import show, terminal_width


def run_check(runs: Sequence[Path], options: dict[str, Any]) -> int:
    saved = options["save_baseline"]
    if not (saved or options["baseline"] or options["budget"]):
        raise RocprofpyError("Give --baseline or --budget to check against, or --save-baseline to make one.")
    if saved and os.path.isfile(saved) and saved.stat().st_size and not is_baseline(saved):  # noqa: PTH113
        raise RocprofpyError(f"{saved} exists and is not a baseline, so it stays. Choose another name.")
    try:
        budget = read_budget(options["budget"]) if options["budget"] else Budget()
        baseline = _baseline(options["baseline"], budget, options) if options["baseline"] else None
        profile = open_inputs(runs, options)
        if saved and baseline is None:
            snapshot = snapshot_for(profile, budget)
            if not (budget := _without_changes(budget)).rules:
                _save(snapshot, saved)
                return 0
        result = check(profile, baseline, budget)
    except RocprofpyError as error:
        # So that a job's page shows why, and not an earlier result.
        _write_reports(CheckResult([Problem("unchecked", None, str(error))], {}), options)
        raise
    show(check_lines(result, terminal_width()))
    _write_reports(result, options)
    if saved and result.passed:
        _save(snapshot if baseline is None else result.snapshot, saved)
    elif saved:
        say(f"{saved} was not saved, since the check did not pass.")
    return result.exit_status


def _baseline(path: Path, budget: Budget, options: dict[str, Any]) -> Snapshot:
    return open_baseline(path, options) or snapshot_for(open_inputs([path], options), budget)


def _without_changes(budget: Budget) -> Budget:
    """For a first baseline, which has nothing to have changed from."""
    limits = [rule for rule in budget.rules if rule.least is not None or rule.most is not None]
    return replace(budget, rules=[replace(rule, increase=None, decrease=None) for rule in limits], fails=())


def _save(snapshot: Snapshot | None, path: Path) -> None:
    if snapshot is None or snapshot.partial or snapshot.values.is_empty():
        raise RocprofpyError(
            "The run is partial or has no kernels, so it cannot be a baseline. Run it again."
        )
    _write(path, baseline_text(snapshot))
    say(f"Wrote {path}")


def _write_reports(result: CheckResult, options: dict[str, Any]) -> None:
    for option, text in ("junit", junit_xml), ("markdown", check_markdown):
        if options[option]:
            _write(options[option], text(result))


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise RocprofpyError(f"Cannot write {path}: {error.strerror}.") from None
