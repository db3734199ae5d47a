"""Runs the program once for each pass, into one capture."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._recording import PassRecorder, Recording
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._controller import Controller
from rocprofpy.hsa.shim._counting import Counting
from rocprofpy.hsa.shim._environment import with_probe
from rocprofpy.hsa.shim._server import Server
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._machine import Machine
from rocprofpy.run._manifest import make_manifest
from rocprofpy.run._orders import groups_by_agent, make_orders
from rocprofpy.run._placeholders import rank_and_size
from rocprofpy.run._process import Supervisor, supervising
from rocprofpy.run._schedule import Schedule
from rocprofpy.run._stdin import repeatable_stdin

_NAMES_IN_PROGRESS_LINE = 6


@dataclass(frozen=True)
class Outcome:
    prefix: Path
    exit_status: int
    warnings_given: Sequence[str]
    failed: bool  # something that was asked for could not be collected


class Run:
    """Making one checks all that can be checked without starting the program."""

    def __init__(
        self,
        command: Sequence[str],
        machine: Machine,
        schedule: Schedule,
        destination: Destination,
        say: Callable[[str], None],
    ) -> None:
        self._command = command
        self._machine = machine
        self._schedule = schedule
        self._destination = destination
        self._say = say
        self._orders = [make_orders(schedule, scheduled, machine.gpus) for scheduled in schedule.passes]
        self._stdin = repeatable_stdin(len(schedule.passes))
        self._started: tuple[Path, Recording] | None = None
        self._failed = False
        destination.check()
        _check_repeatable(len(schedule.passes), machine)

    def execute(self, meanwhile: Callable[[], None] = lambda: None) -> Outcome:
        """`meanwhile` is called once, while the program runs."""
        count = len(self._schedule.passes)
        with supervising() as supervisor, closing(Builders(self._machine.environment, self._say)) as builders:
            for index in range(count):
                if count > 1:
                    self._say(f"Pass {index + 1} of {count}: {self._title(index)}")
                status = self._run_pass(index, supervisor, builders, meanwhile if index == 0 else None)
                if status and count > 1:
                    self._say(
                        f"Pass {index + 1} of {count} ended with status {status}. What was collected is kept."
                    )
                if supervisor.interruption and index + 1 < count:
                    status = status or 128 + supervisor.interruption
                if status or self._failed:
                    break
        assert self._started
        return Outcome(self._started[0], status, self._started[1].warnings, self._failed)

    def _run_pass(
        self, index: int, supervisor: Supervisor, builders: Builders, meanwhile: Callable[[], None] | None
    ) -> int:
        settings = self._schedule.tracing.settings(index == 0)
        with ExitStack() as cleanup:
            server = cleanup.enter_context(closing(Server()))
            stdin = cleanup.enter_context(self._stdin.for_pass())
            environment = cleanup.enter_context(
                with_probe(self._machine.environment, server.address, settings.traces)
            )
            pid = supervisor.start(self._command, environment, stdin)
            # The default name holds the pid. Until it is claimed, probes wait for their first answer.
            try:
                self._started = self._started or self._start_recording(pid)
            except (OSError, RocprofpyError) as error:
                self._say(f"The capture cannot be made, so the program runs unprofiled: {error}")
                server.serve(lambda *_: b"")
                raise SystemExit(supervisor.wait(pid) or 1) from None
            _, recording = self._started
            groups = groups_by_agent(self._schedule.passes[index], self._machine.gpus)
            recorder = PassRecorder(recording, index + 1, groups, self._say)
            counting = Counting(self._orders[index], builders, recorder)
            server.serve(Controller(self._machine.nodes, settings, counting).answer)
            if meanwhile:
                meanwhile()
            status = supervisor.wait(pid)
        counting.close()
        recorder.gather_code_objects()
        recording.end_pass(status)
        self._failed |= bool(recorder.failures)
        return status

    def _start_recording(self, pid: int) -> tuple[Path, Recording]:
        prefix, wanted = self._destination.claim(pid), self._destination.wanted(pid)
        if prefix.name != wanted.name:
            self._say(f"Another run has the name {wanted}, so this one is {prefix}.")
        manifest = make_manifest(self._command, self._machine, self._schedule)
        return prefix, Recording(capture_folder(prefix), manifest, self._machine.nodes)

    def _title(self, index: int) -> str:
        names = self._schedule.passes[index].names
        shown, more = names[:_NAMES_IN_PROGRESS_LINE], len(names) - _NAMES_IN_PROGRESS_LINE
        if not self._schedule.passes[index].groups:
            return "kernel trace"
        return (" ".join(shown) or "inputs of metrics") + (f" and {more} more" if more > 0 else "")


def _check_repeatable(passes: int, machine: Machine) -> None:
    place = rank_and_size(machine.environment)
    if passes > 1 and place and place[1] > 1:
        raise RocprofpyError(
            f"These counters need {passes} passes, but one rank of a parallel job cannot start again "
            "by itself. Add --rotate, or on one host put rocprofpy first: rocprofpy run ... -- mpirun ..."
        )
