"""Collects from a program that is running already, for a time or until a signal."""

import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._recording import PassRecorder
from rocprofpy.hsa.pyhsa._attach import attach_state_t
from rocprofpy.hsa.pyhsa._messages import trace_t
from rocprofpy.hsa.shim._attach_link import AttachLink
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._server import Server
from rocprofpy.run._attach_targets import Targets, has_ended
from rocprofpy.run._collector import Collector
from rocprofpy.run._machine import Machine
from rocprofpy.run._outcome import Outcome
from rocprofpy.run._plan import Plan, make_plan
from rocprofpy.run._process import Supervisor
from rocprofpy.run._request import Request

_SECONDS_BETWEEN_LOOKS = 0.01
_SECONDS_BEFORE_SAYING = 2.0
_POSSIBLE_TRACES = (
    trace_t.TRACE_HSA_API
    | trace_t.TRACE_MEMORY_COPY
    | trace_t.TRACE_MEMORY_ALLOCATION
    | trace_t.TRACE_NO_ARGUMENTS
)


def check_request(request: Request) -> None:
    """Refuses what has to be there from a program's start."""
    traces = request.tracing.settings(True).traces
    needs = {
        "HIP's calls, markers and the like are traced": traces & ~_POSSIBLE_TRACES,
        "The virtual GPU counts by line": request.by_line,
    }
    for need, is_asked_for in needs.items():
        if is_asked_for:
            raise RocprofpyError(
                f"{need} from a program's start, so use `rocprofpy run` for that. `attach` collects kernels, "
                "counters, launch stacks, --hsa-trace, --memory-copy-trace and --memory-allocation-trace."
            )


def plan_attachment(request: Request, machine: Machine) -> Plan:
    """A plan of one pass. The program cannot be run again, so groups take turns or kernels are replayed."""
    if not (request.single_pass or request.replay) and request.poll_interval_ns is None:
        jobs = tuple(replace(job, rotate_every=job.rotate_every or 1) for job in request.jobs)
        request = request._replace(jobs=jobs)
    plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
    if len(plan.passes) > 1:
        raise RocprofpyError(
            f"This needs {len(plan.passes)} runs of the program. Attach once for each job, or kind of result."
        )
    if (turns := max(map(len, plan.passes[0].groups.values()), default=0)) > 1 and not request.replay:
        note = f"These counters need {turns} passes, which each kernel's launches take in turn."
        return plan._replace(warnings=[*plan.warnings, note])
    return plan


class Attachment:
    """One pass over the processes that `targets` finds. Those that come while it lasts are taken in too."""

    def __init__(
        self,
        targets: Targets,
        machine: Machine,
        plan: Plan,
        supervisor: Supervisor,
        say: Callable[[str], None],
    ) -> None:
        self._targets = targets
        self._machine = machine
        self._plan = plan
        self._supervisor = supervisor
        self._say = say
        # The first process's rank must not pass for that of the whole capture.
        self._collector = Collector(targets.command, machine, plan, say, os.environ)
        self._links: list[AttachLink] = []

    def execute(self, seconds: float | None) -> Outcome:
        settings = replace(self._plan.request.tracing.settings(True), in_sessions=True)
        with closing(Builders(self._machine.environment, self._say)) as builders, closing(Server()) as server:
            controller, recorder = self._collector.begin_pass(0, self._targets.pid, settings, builders)
            server.serve(controller.answer)
            self._collect(server.address, recorder, seconds)
            self._detach(recorder)
        self._collector.end_pass(recorder, 0)
        outcome = self._collector.outcome(0)
        return outcome._replace(gaps=outcome.gaps._replace(was_attached=True))

    def _collect(self, address: str, recorder: PassRecorder, seconds: float | None) -> None:
        """The time counts from when the first process collects."""
        end = None
        while not self._supervisor.pause(_SECONDS_BETWEEN_LOOKS) and time.monotonic() < (end or math.inf):
            for link in self._targets.take_ready(recorder.warn):
                link.begin(address)
                self._links.append(link)
            if self._hear(recorder) and end is None:
                end = time.monotonic() + (seconds or math.inf)
                until = f"for {seconds:g} s" if seconds else "until Ctrl-C"
                self._say(f"Collecting from {_named([link.pid for link in self._links])} {until}.")
            if not self._links and (recorder.failures or has_ended(self._targets.pid)):
                if not recorder.failures:
                    self._say(f"Process {self._targets.pid} has ended.")
                return

    def _detach(self, recorder: PassRecorder) -> None:
        """A signal ends the probes' wait for kernels, and another our wait for a stopped process."""
        self._stop_all()
        say_at, signals = time.monotonic() + _SECONDS_BEFORE_SAYING, 0
        while self._links and signals < 2:
            if self._supervisor.pause(_SECONDS_BETWEEN_LOOKS):
                signals += 1
                self._stop_all()
            self._hear(recorder)
            if self._links and time.monotonic() > say_at:
                say_at = math.inf
                self._say("Waiting for the kernels that were launched. Ctrl-C stops that.")

    def _stop_all(self) -> None:
        for link in self._links:
            link.stop()

    def _hear(self, recorder: PassRecorder) -> bool:
        """Takes in what the probes have said. Returns whether one has begun to collect."""
        states = {link: link.read_state() for link in self._links if link.has_spoken()}
        for link, state in states.items():
            if state is None:
                self._links.remove(link)
                self._targets.release(link)
            elif state == attach_state_t.ATTACH_FAILED:
                self._targets.give_up(link)
                recorder.fail(f"Process {link.pid} could not begin to record. Its own stderr may say why.")
            elif state == attach_state_t.ATTACH_CROWDED:
                recorder.warn(
                    f"Kernels that process {link.pid} launched earlier are still running, and would add to "
                    "the counts. Launches on their GPU get no counters until they have ended."
                )
        return any(state and state != attach_state_t.ATTACH_FAILED for state in states.values())


def _named(pids: Sequence[int]) -> str:
    return f"process {pids[0]}" if len(pids) == 1 else f"processes {', '.join(map(str, sorted(pids)))}"
