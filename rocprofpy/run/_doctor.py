"""Checks each thing that counting depends on, and ends by counting."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from rocprofpy._child import module_command
from rocprofpy._errors import RocprofpyError
from rocprofpy._interruption import Interrupted
from rocprofpy.capture._reader import read_capture
from rocprofpy.hsa import _known_kernel
from rocprofpy.hsa._libraries import first_library, usual_folders
from rocprofpy.hsa.shim._aqlprofile import LOCATION_VARIABLE, find_aqlprofile
from rocprofpy.hsa.shim._gfx9_blocks import BLOCKS
from rocprofpy.run._hardware import power_state
from rocprofpy.run._machine import Machine, open_machine
from rocprofpy.run._passes import Run
from rocprofpy.run._plan import Plan, make_plan
from rocprofpy.run._process import supervising
from rocprofpy.run._request import make_request

_RUNTIME = "libhsa-runtime64.so"
_MOST_TRIES = 5

WavesByAgent = dict[int, float | None]


class DoctorLine(NamedTuple):
    """The state of one thing that counting depends on."""

    status: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def check_up(
    device: str, runtime_place: Path | None, environment: Mapping[str, str], root: Path = Path("/")
) -> Iterator[DoctorLine]:
    said: list[str] = []
    try:
        with open_machine(device, environment, said.append, root) as machine:
            yield from _driver(machine, said)
            yield from _power_states(machine)
            yield from _software(machine, runtime_place)
    except RocprofpyError as error:
        yield DoctorLine("FAIL", "Driver", str(error))


def _driver(machine: Machine, said: list[str]) -> Iterator[DoctorLine]:
    gpus = ", ".join(machine.architectures)
    if machine.kind == "hardware":
        yield DoctorLine("ok", "Driver", f"amdgpu offers {gpus}.")
        yield DoctorLine("ok", "Permissions", "You may open /dev/kfd and a GPU's render node.")
    else:
        yield DoctorLine("note", "Driver", " ".join(said) or f"The virtual GPU ({gpus}) needs none.")


def _power_states(machine: Machine) -> Iterator[DoctorLine]:
    for gpu in machine.gpus:
        if state := power_state(gpu, machine.root):
            yield DoctorLine("ok" if state.is_stable else "FAIL", "Power state", state.describe())


def _software(machine: Machine, runtime_place: Path | None) -> Iterator[DoctorLine]:
    runtime = first_library(
        _RUNTIME, [runtime_place] if runtime_place else usual_folders(machine.environment)
    )
    if not runtime:
        fix = (
            "Install ROCm (on Debian, libhsa-runtime64-1), set ROCM_PATH, or name the library with --runtime."
        )
        yield DoctorLine("FAIL", "Runtime", f"{_RUNTIME} was not found. {fix}")
        return
    runtime = runtime.resolve()
    yield DoctorLine("ok", "Runtime", str(runtime))
    subject = "Counting"
    try:
        with tempfile.TemporaryDirectory(prefix="rocprofpy-doctor-") as folder:
            request = make_request(pmc=["SQ_WAVES"], directory=folder, prefix="known")
            plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
            subject = "aqlprofile"
            yield _aqlprofile(machine, plan, runtime)
            subject = "Counting"
            yield from _count(machine, plan, runtime)
    except RocprofpyError as error:
        yield DoctorLine("FAIL", subject, str(error))


def _aqlprofile(machine: Machine, plan: Plan, runtime: Path) -> DoctorLine:
    if library := find_aqlprofile(runtime, machine.environment):
        return DoctorLine("ok", "aqlprofile", str(library))
    if needy := [architecture for architecture in plan.architectures if architecture not in BLOCKS]:
        fix = f"Install the hsa-amd-aqlprofile package, or set {LOCATION_VARIABLE} to its location."
        return DoctorLine(
            "FAIL", "aqlprofile", f"Counters on {needy[0]} need it, and it was not found. {fix}"
        )
    return DoctorLine(
        "ok", "aqlprofile", "Not found, and not needed: rocprofpy builds these GPUs' packets itself."
    )


def _count(machine: Machine, plan: Plan, runtime: Path) -> Iterator[DoctorLine]:
    command = [*module_command(_known_kernel.__name__), str(runtime)]
    said: list[str] = []
    statuses: list[int] = []

    def count_once() -> WavesByAgent:
        with supervising() as supervisor:
            outcome = Run(command, machine, plan, supervisor, said.append).execute()
        if supervisor.interruption:
            raise Interrupted(supervisor.interruption)
        statuses.append(outcome.exit_status)
        profile = read_capture(outcome.capture)
        counted = profile.dispatches.join(profile.counters, "dispatch_id", "left")
        shutil.rmtree(outcome.capture)
        return dict(counted.select("agent_id", "SQ_WAVES").rows())

    lines = list(judge_counts(count_once, machine, plan))
    yield from (DoctorLine("note", "Counting", message) for message in dict.fromkeys(said))
    if any(statuses) or not lines:
        problem = f"ended with status {max(statuses)}" if any(statuses) else "saw no GPU"
        fix = "See whether rocminfo works, and whether ROCR_VISIBLE_DEVICES hides the GPUs."
        yield DoctorLine("FAIL", "Counting", f"The program that runs the known kernel {problem}. {fix}")
    yield from lines
    for gpu in machine.gpus:
        if reason := plan.uncounted.get(gpu.architecture):
            yield DoctorLine("note", "Counting", f"GPU {gpu.gpu_index} cannot count. {reason}")


def judge_counts(
    count_once: Callable[[], WavesByAgent], machine: Machine, plan: Plan
) -> Iterator[DoctorLine]:
    """A verdict on each GPU's count. One that is too high is tried again, as a desktop adds waves."""
    seen: dict[int, list[float | None]] = {}
    for _ in range(_MOST_TRIES):
        for agent_id, waves in count_once().items():
            if machine.nodes[agent_id].architecture not in plan.uncounted:
                seen.setdefault(agent_id, []).append(waves)
        if all(min(waves or 0 for waves in own) <= _known_kernel.WAVES for own in seen.values()):
            break
    for agent_id, own in seen.items():
        gpu = machine.nodes[agent_id]
        is_right = _known_kernel.WAVES in own
        waves = _known_kernel.WAVES if is_right else own[-1]
        shown = "nothing" if waves is None else f"{waves:.0f}"
        text = f"GPU {gpu.gpu_index} ran {_known_kernel.WAVES} waves, and SQ_WAVES is {shown}."
        if not is_right:
            fix = "Put right what is above, and stop other work on that GPU."
            yield DoctorLine("FAIL", "Counting", f"{text} {fix}")
            continue
        yield DoctorLine("ok", "Counting", text)
        if (most := max(waves or 0 for waves in own)) > _known_kernel.WAVES:
            cause = "Other work on it, such as a desktop's, adds to its counts."
            yield DoctorLine(
                "note", "Counting", f"On another try GPU {gpu.gpu_index} counted {most:.0f}. {cause}"
            )
