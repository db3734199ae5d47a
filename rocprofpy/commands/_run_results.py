"""Reads a run's capture and writes its files, in the results process."""

import shutil
from collections.abc import Callable

from rocprofpy._errors import RocprofpyError
from rocprofpy._standard_streams import lost_output
from rocprofpy.analysis._report import Report
from rocprofpy.capture._kept_lines import keep_lines, may_have_lines
from rocprofpy.capture._reader import read_capture
from rocprofpy.commands._in_parallel import in_a_fork
from rocprofpy.commands._printed_results import PrintedResults
from rocprofpy.commands._writing import Writers, renamed, write_outputs
from rocprofpy.run._diagnosis import counter_warnings, why_empty, why_no_virtual_gpu
from rocprofpy.run._outcome import Outcome


def write_results(outcome: Outcome, writers: Writers) -> PrintedResults:
    try:
        capture = outcome.capture
        warnings = keep_lines(capture, read_capture(capture)) if may_have_lines(capture) else []
        with in_a_fork(lambda: _report(outcome)) as report:
            printed = _write(outcome, writers, report)
        return printed._replace(warnings=[*printed.warnings, *warnings])
    except RocprofpyError as error:
        return PrintedResults(failures=[f"error: {error}"])


def _report(outcome: Outcome) -> Report:
    from rocprofpy.analysis._reporting import brief_report  # which the writers need not wait for

    return brief_report(renamed(read_capture(outcome.capture), outcome.output))


def _write(outcome: Outcome, writers: Writers, report: Callable[[], Report]) -> PrintedResults:
    profile, output = read_capture(outcome.capture), outcome.output
    written, failures = (
        write_outputs(profile, output, outcome.prefix, writers) if profile.processes else ([], [])
    )
    if error := lost_output():
        failures.append(f"The summary could not be written to standard output: {error.strerror}.")
    if not (profile.processes or outcome.failed):
        shutil.rmtree(outcome.capture)
    said = [*outcome.warnings_given, *(() if profile.processes else profile.losses)]
    emptiness = why_empty(profile, outcome.gaps, outcome.exit_status)
    causes = [emptiness, why_no_virtual_gpu(profile, outcome.exit_status)]
    if outcome.failed and not profile.processes:  # the true cause, such as a full disk, has been said
        causes = ["Nothing was profiled."]
    warnings = [
        *(warning for warning in profile.warnings if warning not in said),
        *counter_warnings(profile, outcome.gaps),
        *filter(None, causes),
    ]
    return PrintedResults(
        report=report() if profile.dispatch_count else None,
        written=[*written, outcome.capture] if profile.processes else [],
        warnings=warnings,
        failures=failures,
        is_empty=bool(emptiness),
    )
