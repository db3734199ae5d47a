"""Runs the program once for each pass, into one capture."""

import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing

from rocprofpy._errors import RocprofpyError
from rocprofpy._interruption import Interrupted
from rocprofpy.capture._ranks import is_one_of_several
from rocprofpy.capture._recording import PassRecorder
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._environment import with_probe
from rocprofpy.hsa.shim._server import Server
from rocprofpy.run._by_line import by_line_folder, by_line_variables, gather_by_line
from rocprofpy.run._collector import Collector
from rocprofpy.run._descendants import listed
from rocprofpy.run._descriptors import RepeatedInput, named_pipe_in
from rocprofpy.run._late_workers import wait_for_workers
from rocprofpy.run._lost_preload import watching_for_lost_calls
from rocprofpy.run._machine import Machine
from rocprofpy.run._outcome import Outcome
from rocprofpy.run._plan import Plan
from rocprofpy.run._process import Supervisor
from rocprofpy.run._sampling import check_runtime

_NAMES_IN_PROGRESS_LINE = 6
_SECONDS_WORTH_SAVING = 20


class Run:
    """The passes of one program. All that can be checked without starting it is checked when this is made."""

    def __init__(
        self,
        command: Sequence[str],
        machine: Machine,
        plan: Plan,
        supervisor: Supervisor,
        say: Callable[[str], None],
    ) -> None:
        self._command = command
        self._machine = machine
        self._plan = plan
        self._supervisor = supervisor
        self._say = say
        request = plan.request
        self._collector = Collector(command, machine, plan, say)
        self._input = RepeatedInput(len(plan.passes))
        if request.sampling:
            check_runtime(command[0], machine.environment)
        _check_repeatable(len(plan.passes), command, machine)

    def execute(self) -> Outcome:
        count, supervisor = len(self._plan.passes), self._supervisor
        if number := supervisor.check_interruption():
            raise Interrupted(number)
        with closing(Builders(self._machine.environment, self._say)) as builders:
            for index in range(count):
                if count > 1:
                    self._say(f"Pass {index + 1} of {count}: {self._title(index)}")
                started = time.monotonic()
                status = self._run_pass(index, builders)
                if status and count > 1:
                    self._say(
                        f"Pass {index + 1} of {count} ended with status {status}. What was collected is kept."
                    )
                if index + 1 < count and (number := supervisor.check_interruption()):
                    status = status or 128 + number
                if status or self._collector.has_failed:
                    break
                if index == 0:
                    self._mention_kernel_replay((count - 1) * (time.monotonic() - started))
        return self._collector.outcome(status)

    def _mention_kernel_replay(self, seconds_left: float) -> None:
        if seconds_left >= _SECONDS_WORTH_SAVING:
            self._say(
                f"The other passes will take about {seconds_left:,.0f} s. With --replay-mode kernel, "
                "the program runs once and only its kernels run again."
            )

    def _run_pass(self, index: int, builders: Builders) -> int:
        settings = self._plan.request.tracing.settings(index == 0)
        recorder: PassRecorder | None = None

        def answer_probes(pid: int) -> None:
            """Starts the controller. Probes wait for it until then, as the default prefix holds the pid."""
            nonlocal recorder
            try:
                controller, recorder = self._collector.begin_pass(index, pid, settings, builders)
            except (OSError, RocprofpyError) as error:
                self._say(f"The capture cannot be made, so the program runs unprofiled: {error}")
                server.serve(lambda *_: b"")
                return
            server.serve(watching_for_lost_calls(controller.answer, environment, recorder.fail))

        with ExitStack() as cleanup:
            server = cleanup.enter_context(closing(Server()))
            descriptors = cleanup.enter_context(self._input.for_pass())
            by_line = cleanup.enter_context(by_line_folder(self._collector.configs[index].by_line))
            environment: Mapping[str, str] = cleanup.enter_context(
                with_probe(
                    {**self._machine.environment, **by_line_variables(by_line)},
                    server.address,
                    settings.traces,
                )
            )
            status = self._supervisor.run(self._command, environment, descriptors, answer_probes)
            launches = recorder.count_dispatches if recorder else None
            left = wait_for_workers(self._supervisor, status, self._say, launches)
            if recorder and by_line:
                gather_by_line(by_line, recorder, self._machine.nodes)
        if not recorder:
            raise SystemExit(status or 1)
        if number := self._supervisor.check_interruption():  # the program may well end with 0, but early
            self._collector.recording.note_loss(f"The run was interrupted by {signal.Signals(number).name}.")
        if left:
            recorder.warn(
                f"The program ended before {listed(left)}. GPU work that starts later is not profiled. "
                "To include it, make the launcher wait for its workers."
            )
        self._collector.end_pass(recorder, status, [process.pid for process in left if process.uses_gpu])
        return status

    def _title(self, index: int) -> str:
        planned = self._plan.passes[index]
        shown, more = planned.names[:_NAMES_IN_PROGRESS_LINE], len(planned.names) - _NAMES_IN_PROGRESS_LINE
        if not planned.groups:
            return "PC samples" if self._plan.request.sampling else "kernel trace"
        return (" ".join(shown) or "inputs of metrics") + (f" and {more} more" if more > 0 else "")


def _check_repeatable(passes: int, command: Sequence[str], machine: Machine) -> None:
    if passes > 1 and is_one_of_several(machine.environment):
        raise RocprofpyError(
            f"These counters need {passes} passes, but one rank of a parallel job cannot start again "
            "by itself. Add --replay-mode kernel or --rotate, or on one host put rocprofpy first: "
            "rocprofpy run ... -- mpirun ..."
        )
    if passes > 1 and (pipe := named_pipe_in(command)):
        raise RocprofpyError(
            f"These counters need {passes} passes, but the named pipe {pipe} serves only one. Add "
            f"--replay-mode kernel or --rotate, use a file, or give the program /dev/stdin and add < {pipe}."
        )
