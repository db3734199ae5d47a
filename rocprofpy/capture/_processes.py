"""What Linux says about a process that is being recorded."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rocprofpy.binaries._names import as_text
from rocprofpy.capture import _format
from rocprofpy.capture._ranks import place_in


class ProcessStatus(NamedTuple):
    has_ended: bool
    parent_pid: int
    start_ticks: int


def process_status(pid: int) -> ProcessStatus:
    # The fields after the command's name, which may itself hold spaces and parentheses.
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return ProcessStatus(fields[0] == b"Z", int(fields[1]), int(fields[19]))


def describe_process(pid: int) -> _format.ProcessFile:
    status = process_status(pid)
    described = _format.ProcessFile(
        pid=pid,
        parent_pid=status.parent_pid,
        start_ticks=status.start_ticks,
        command=_words(pid, "cmdline"),
        runtime=None,
        products=[],
    )
    with suppress(OSError):  # a process may keep these to itself, and its parent may have ended
        variables = (word.partition("=") for word in _words(pid, "environ"))
        described["place"] = place_in({name: value for name, _, value in variables})
        described["directory"] = as_text(os.fsencode(Path(f"/proc/{pid}/cwd").readlink()))
        described["parent_command"] = _words(status.parent_pid, "cmdline")
    return described


def _words(pid: int, file: str) -> list[str]:
    content = Path(f"/proc/{pid}/{file}").read_bytes()
    return [as_text(word) for word in content.removesuffix(b"\0").split(b"\0")]
