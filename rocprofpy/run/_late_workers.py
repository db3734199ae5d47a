"""Waits for the workers of a launcher that has returned, but not for ever for a daemon."""

import time
from collections.abc import Callable, Sequence

from rocprofpy.run._descendants import Descendant, listed
from rocprofpy.run._process import Supervisor

_SECONDS_BEFORE_SAYING = 1.0
_SECONDS_BETWEEN_LOOKS = 0.25
# How long to wait while no process that uses the GPU is busy: with none of those, and with idle ones.
_SECONDS_FOR_A_START, _SECONDS_FOR_THE_IDLE = 10.0, 60.0
_SECONDS_WITHOUT_A_LAUNCH = 600.0  # a server may spin while it waits for requests
_SECONDS_FOR_A_BUSY_START = 120.0  # a worker may import or compile for long before it loads the runtime
_BUSY_SHARE = 0.05  # of one CPU. A process that waits for its kernels takes far more, and an idle one less


def wait_for_workers(
    supervisor: Supervisor, status: int, say: Callable[[str], None], launches: Callable[[], int] | None = None
) -> list[Descendant]:
    """Returns the processes that still run. A signal ends the wait.

    `status` is the launcher's, and `launches` counts the dispatches so far, where those are recorded.
    """
    began = last_busy = last_launch = time.monotonic()
    launched = None
    spent: dict[int, float] = {}
    spent_starting = 0.0
    has_said = False
    while left := supervisor.left_behind():
        now = time.monotonic()
        workers = [process for process in left if process.uses_gpu]
        if _has_worked(workers, spent, now - last_busy):
            last_busy, spent = now, {worker.pid: worker.cpu_seconds for worker in workers}
        if not workers and now - began < _SECONDS_FOR_A_BUSY_START:
            cpu_seconds = sum(process.cpu_seconds for process in left)
            if cpu_seconds - spent_starting > _BUSY_SHARE * max(now - last_busy, 1):
                last_busy, spent_starting = now, cpu_seconds
            spent_starting = min(spent_starting, cpu_seconds)  # some may have ended
        if launches is None or launched != (launched := launches()):
            last_launch = now
        if status or supervisor.interruption:  # a worker may be saving its state, or wait for ever for a peer
            is_over = now - began > (_SECONDS_FOR_A_START if workers else _SECONDS_BEFORE_SAYING)
        else:
            patience = _SECONDS_FOR_THE_IDLE if workers else _SECONDS_FOR_A_START
            is_over = now - last_busy > patience or now - last_launch > _SECONDS_WITHOUT_A_LAUNCH
        if not (has_said or is_over) and now - began > _SECONDS_BEFORE_SAYING:
            has_said = True
            say(f"The program has ended, and left {listed(left)} running. Waiting; Ctrl-C stops that.")
        if is_over or supervisor.pause(_SECONDS_BETWEEN_LOOKS):
            break
    return left


def _has_worked(workers: Sequence[Descendant], spent: dict[int, float], seconds: float) -> bool:
    """Whether workers have come or gone, or one has been busy, since their CPU times were `spent`."""
    if {worker.pid for worker in workers} != spent.keys():
        return True
    return any(worker.cpu_seconds - spent[worker.pid] > _BUSY_SHARE * max(seconds, 1) for worker in workers)
