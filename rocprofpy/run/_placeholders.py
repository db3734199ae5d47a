"""rocprofv3's placeholders in the names of output folders and files."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy._secrets import masked
from rocprofpy.capture._ranks import least_size, place_in

_SHORT = {"h": "hostname", "p": "pid", "j": "job", "r": "rank", "s": "size"}
_PLACEHOLDER = re.compile(
    r"%env\{(?P<closed>\w+)\}%|(?:%env|\$env|%q)\{(?P<open>\w+)\}"
    r"|%(?P<name>[a-z]{2}\w*)%|%(?P<short>[hpjrs])"
)


def rank_and_size(environment: Mapping[str, str]) -> tuple[int, int] | None:
    """This process's place in a parallel job."""
    place = place_in(environment)
    return (place["rank"], least_size(place)) if place else None


def expand(template: str, command: Sequence[str], environment: Mapping[str, str], pid: int) -> str:
    values = _values(command, environment, pid)

    def replace(match: re.Match[str]) -> str:
        if variable := match["closed"] or match["open"]:
            if variable not in environment:
                raise RocprofpyError(f"The output name {template!r} needs the variable {variable}. Set it.")
            return environment[variable]
        name = match["name"] or _SHORT[match["short"]]
        if name in values:
            return str(values[name])
        raise RocprofpyError(
            f"The output name {template!r} has no placeholder %{name}%. Use {', '.join(values)}."
        )

    return _PLACEHOLDER.sub(replace, template)


def _values(command: Sequence[str], environment: Mapping[str, str], pid: int) -> dict[str, object]:
    place = rank_and_size(environment)
    rank, size = place or (0, 1)
    words = [re.sub(r"[^\w.=+-]+", "_", word).strip("._") for word in masked(command)]
    tag = Path(command[0]).name
    return {
        "hostname": os.uname().nodename,
        "pid": pid,
        "ppid": os.getppid(),
        "pgid": os.getpgid(0),
        "psid": os.getsid(0),
        "psize": _count_siblings(),
        "job": environment.get("SLURM_JOB_ID", 0),
        "rank": rank,
        "size": size,
        "nid": rank if place else pid,
        "cwd": Path.cwd(),
        "tag": tag,
        "argv": "_".join(words),
        "argt": "_".join([tag, *words[1:]]),
        "args": "_".join(words[1:]),
        **{f"arg{position}": word for position, word in enumerate(words)},
        "launch_date": time.strftime("%F"),
        "launch_time": time.strftime("%H.%M"),
    }


def _count_siblings() -> int:
    """The processes that our parent has started, we among them."""
    children = Path(f"/proc/{os.getppid()}/task").glob("*/children")
    with suppress(OSError):  # a thread of the parent may end meanwhile
        return sum(len(path.read_text().split()) for path in children) or 1
    return 1
