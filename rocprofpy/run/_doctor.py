"""Checks each thing that counting depends on, and ends by counting."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from rocprofpy._child import module_command
from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._reader import read_capture
from rocprofpy.hsa import _known_kernel
from rocprofpy.hsa._libraries import first_library, usual_folders
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._aqlprofile import LOCATION_VARIABLE, find_aqlprofile
from rocprofpy.hsa.shim._gfx9_blocks import BLOCKS
from rocprofpy.hsa.shim._hazards import runtime_defect
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._machine import Machine, open_machine
from rocprofpy.run._passes import Run
from rocprofpy.run._schedule import Definitions, make_schedule
from rocprofpy.run._tracing import Tracing
from rocprofpy.run.inputs._job import Job

_RUNTIME = "libhsa-runtime64.so"


class Finding(NamedTuple):
    status: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def check_up(
    device: str, runtime_place: Path | None, environment: Mapping[str, str], root: Path = Path("/")
) -> Iterator[Finding]:
    said: list[str] = []
    try:
        with open_machine(device, environment, said.append, root) as machine:
            yield from _driver(machine, said)
            yield from (found for gpu in machine.gpus for found in _power_state(gpu, root))
            yield from _software(machine, runtime_place)
    except RocprofpyError as error:
        yield Finding("FAIL", "Driver", str(error))


def _driver(machine: Machine, said: list[str]) -> Iterator[Finding]:
    gpus = ", ".join(gpu.architecture for gpu in machine.gpus)
    if machine.kind == "hardware":
        yield Finding("ok", "Driver", f"amdgpu offers {gpus}.")
        yield Finding("ok", "Permissions", "You may open /dev/kfd and a GPU's render node.")
    else:
        yield Finding("note", "Driver", " ".join(said) or f"The virtual GPU ({gpus}) needs none.")


def _power_state(gpu: Node, root: Path) -> Iterator[Finding]:
    if not gpu.architecture.startswith(("gfx11", "gfx12")):
        return
    card = root / f"sys/class/drm/renderD{gpu.properties['drm_render_minor']}/device"
    setting = card / "power_dpm_force_performance_level"
    level = setting.read_text().strip() if setting.exists() else "an unknown state"
    fix = f" Most counters read zero there. Run `sudo amd-smi set -g {gpu.gpu_index} -l stable_std`."
    is_stable = level.startswith("profile_") and level != "profile_exit"
    text = f"GPU {gpu.gpu_index} is in {level}.{'' if is_stable else fix}"
    yield Finding("ok" if is_stable else "FAIL", "Power state", text)


def _software(machine: Machine, runtime_place: Path | None) -> Iterator[Finding]:
    runtime = first_library(
        _RUNTIME, [runtime_place] if runtime_place else usual_folders(machine.environment)
    )
    if not runtime:
        fix = (
            "Install ROCm (on Debian, libhsa-runtime64-1), set ROCM_PATH, or name the library with --runtime."
        )
        yield Finding("FAIL", "Runtime", f"{_RUNTIME} was not found. {fix}")
        return
    runtime = runtime.resolve()
    defect = runtime_defect(runtime)
    yield (
        Finding("note", "Runtime", f"{runtime}. {defect}")
        if defect
        else Finding("ok", "Runtime", str(runtime))
    )
    subject = "aqlprofile"
    try:
        yield _aqlprofile(machine, runtime)
        subject = "Counting"
        yield from _count(machine, runtime)
    except RocprofpyError as error:
        yield Finding("FAIL", subject, str(error))


def _aqlprofile(machine: Machine, runtime: Path) -> Finding:
    if library := find_aqlprofile(runtime, machine.environment):
        return Finding("ok", "aqlprofile", str(library))
    if needy := [gpu.architecture for gpu in machine.gpus if gpu.architecture not in BLOCKS]:
        fix = f"Install the hsa-amd-aqlprofile package, or set {LOCATION_VARIABLE} to its location."
        return Finding("FAIL", "aqlprofile", f"Counters on {needy[0]} need it, and it was not found. {fix}")
    return Finding(
        "ok", "aqlprofile", "Not found, and not needed: rocprofpy builds these GPUs' packets itself."
    )


def _count(machine: Machine, runtime: Path) -> Iterator[Finding]:
    command = [*module_command(_known_kernel.__name__), str(runtime)]
    schedule = make_schedule(
        [Job((("SQ_WAVES",),))],
        [gpu.architecture for gpu in machine.gpus],
        Definitions(),
        virtual=machine.kind == "virtual",
        single_pass=True,
        tracing=Tracing(),
        serialize=True,
    )
    said: list[str] = []
    with tempfile.TemporaryDirectory(prefix="rocprofpy-doctor-") as folder:
        destination = Destination(folder, "known", command, machine.environment)
        outcome = Run(command, machine, schedule, destination, said.append).execute()
        profile = read_capture(capture_folder(outcome.prefix))
        counted = profile.dispatches.join(profile.counters, "dispatch_id", "left")
    yield from (Finding("note", "Counting", message) for message in said)
    if outcome.exit_status or counted.is_empty():
        problem = f"ended with status {outcome.exit_status}" if outcome.exit_status else "saw no GPU"
        fix = "See whether rocminfo works, and whether ROCR_VISIBLE_DEVICES hides the GPUs."
        yield Finding("FAIL", "Counting", f"The program that runs the known kernel {problem}. {fix}")
    for agent_id, waves in counted.select("agent_id", "SQ_WAVES").rows():
        shown = "nothing" if waves is None else f"{waves:.0f}"
        index = machine.nodes[agent_id].gpu_index
        text = f"GPU {index} ran {_known_kernel.WAVES} waves, and SQ_WAVES is {shown}."
        if waves == _known_kernel.WAVES:
            yield Finding("ok", "Counting", text)
        else:
            yield Finding(
                "FAIL", "Counting", f"{text} Put right what is above, and stop other work on that GPU."
            )
