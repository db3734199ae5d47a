"""Runs a program with no controller: for `emulate`, and for `run --attachable`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from rocprofpy.commands._common import say
from rocprofpy.hsa.shim._environment import as_attachable
from rocprofpy.run._descendants import listed
from rocprofpy.run._late_workers import wait_for_workers
from rocprofpy.run._lost_preload import virtual_gpu_lost
from rocprofpy.run._machine import open_machine
from rocprofpy.run._process import check_program, supervising


def run_unprofiled(
    command: Sequence[str], device: str, environment: Mapping[str, str], *, attachable: bool = False
) -> int:
    """Returns the program's exit status."""
    check_program(command)

    def started(pid: int) -> None:
        if attachable:
            say(f"Process {pid} is attachable. To collect from it: rocprofpy attach {pid}")

    with (
        open_machine(device, environment, say) as machine,
        (as_attachable if attachable else nullcontext)(machine.environment) as prepared,
        supervising() as supervisor,
    ):
        status = supervisor.run(command, prepared, started=started)
        if machine.is_virtual and (left := wait_for_workers(supervisor, status, say)):
            say(f"The program ended before {listed(left)}. Nothing can start to use the virtual GPU now.")
    if status and machine.is_virtual and (cause := virtual_gpu_lost(command)):
        say(cause)
    return status
