"""What a run and an attachment share: the place of the results, the capture, and each pass's controller."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rocprofpy.capture._recording import PassRecorder, Recording
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._controller import Controller
from rocprofpy.hsa.shim._pass_config import Settings
from rocprofpy.hsa.shim._pass_controller import PassController
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._machine import Machine
from rocprofpy.run._manifest import make_manifest
from rocprofpy.run._outcome import Outcome, planned_gaps
from rocprofpy.run._pass_config import groups_by_agent, make_pass_config
from rocprofpy.run._plan import Plan


class _Started(NamedTuple):
    prefix: Path
    recording: Recording


class Collector:
    """The controller's side of a plan. Making one checks the filters and the destination."""

    def __init__(
        self,
        command: Sequence[str],
        machine: Machine,
        plan: Plan,
        say: Callable[[str], None],
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """The `environment` that names the results and tells the rank is the program's, unless given."""
        self._command = command
        self._machine = machine._replace(environment=environment or machine.environment)
        self._plan = plan
        self._say = say
        request = plan.request
        self._destination = Destination(
            request.directory,
            request.prefix,
            command,
            self._machine.environment,
            request.output.rocprof_names,
        )
        self.configs = [make_pass_config(plan, planned, machine) for planned in plan.passes]
        self.has_failed = False
        self._started: _Started | None = None
        self._destination.check()

    @property
    def recording(self) -> Recording:
        assert self._started
        return self._started.recording

    def begin_pass(
        self, index: int, pid: int, settings: Settings, builders: Builders
    ) -> tuple[Controller, PassRecorder]:
        """The first pass makes the capture, whose default name holds the pid."""
        self._started = self._started or self._start_recording(pid)
        groups = groups_by_agent(self._plan.passes[index], self._machine.gpus)
        recorder = PassRecorder(self.recording, index + 1, groups, self._say)
        this_pass = PassController(self.configs[index], builders, recorder)
        return Controller(self._machine.nodes, settings, this_pass), recorder

    def end_pass(self, recorder: PassRecorder, status: int, still_running: Sequence[int] = ()) -> None:
        recorder.gather_code_objects()
        self.recording.end_pass(status, still_running)
        self.has_failed |= bool(recorder.failures)

    def outcome(self, status: int) -> Outcome:
        assert self._started
        prefix, recording = self._started
        output, gaps = self._plan.request.output, planned_gaps(self._plan)
        return Outcome(
            output,
            gaps,
            capture_folder(prefix),
            prefix,
            status,
            recording.warnings,
            self.has_failed,
            self._plan.request.launch_stacks,
        )

    def _start_recording(self, pid: int) -> _Started:
        prefix, wanted = self._destination.claim(pid), self._destination.wanted(pid)
        if prefix.name != wanted.name:
            self._say(f"Another run has the name {wanted}, so this one is {prefix}.")
        manifest = make_manifest(self._command, self._machine, self._plan)
        return _Started(prefix, Recording(capture_folder(prefix), manifest, self._machine.nodes))
