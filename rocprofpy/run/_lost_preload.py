"""Names the cause when a job script sets LD_PRELOAD afresh, which drops the libraries that we put there."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from rocprofpy.hsa.shim._environment import INTERPOSER, PROBE
from rocprofpy.hsa.shim._server import Answer
from rocprofpy.run._descendants import has_loaded

_FIX = 'Keep the old value, as in LD_PRELOAD="libmine.so:$LD_PRELOAD", or put rocprofpy after that line.'
_OVERWRITE = re.compile(rb"^[^#\n]*(\bLD_PRELOAD=(?![^\n]*\$\{?LD_PRELOAD)|(unset|-u) +LD_PRELOAD)", re.M)
_LONGEST_SCRIPT = 1 << 18


def watching_for_lost_calls(
    answer: Answer, environment: Mapping[str, str], fail: Callable[[str], None]
) -> Answer:
    """Wraps `answer` to find processes that have the probe, by HSA_TOOLS_LIB, but not the interposer."""
    if INTERPOSER.name not in environment["LD_PRELOAD"]:
        return answer
    checked: set[int] = set()

    def checking(pid: int, *question: Any) -> bytes:
        if pid not in checked and has_loaded(pid, PROBE.name) and not has_loaded(pid, INTERPOSER.name):
            fail(
                f"Process {pid} was started with LD_PRELOAD set afresh, so its HIP calls and ROCTx markers "
                f"are not seen. {_FIX}"
            )
        checked.add(pid)
        return answer(pid, *question)

    return checking


def virtual_gpu_lost(command: Sequence[str], *, even_unproven: bool = False) -> str | None:
    """A message for a program that has failed, if its command or a script named in it sets LD_PRELOAD."""
    places = {"The command": os.fsencode("\n".join(command))}
    for word in shutil.which(command[0]) or command[0], *command[1:]:
        with suppress(OSError):
            if os.path.isfile(word) and os.path.getsize(word) < _LONGEST_SCRIPT:  # noqa: PTH113, PTH202
                with open(word, "rb") as script:  # noqa: PTH123
                    places[word] = script.read()
    for place, text in places.items():
        if b"\0" not in text and _OVERWRITE.search(text):
            return f"{place} sets LD_PRELOAD afresh, which takes the virtual GPU away. {_FIX}"
    if even_unproven:
        return f"If it found no GPU, see whether a script sets LD_PRELOAD afresh. {_FIX}"
    return None
