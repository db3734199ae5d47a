"""The writer protocol, and finding the writers that are installed. Ours are found like anyone's."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Protocol

from rocprofpy._errors import RocprofpyError
from rocprofpy.output._files import OutputFiles

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from rocprofpy.results._profile import Profile

ENTRY_POINT_GROUP = "rocprofpy.writers"
DEFAULT_FORMATS = ("csv", "json", "pftrace")
_OTHER_NAMES = {"perfetto": "pftrace"}
_EXTRAS = ("otf2",)  # formats that need the package of their name


class Writer(Protocol):
    """An output format. Its entry point names a class, which is called without arguments."""

    def write(self, profile: "Profile", files: OutputFiles) -> None: ...


def find_writers(formats: Iterable[str]) -> dict[str, "EntryPoint"]:
    """The entry points of these formats. They are not imported, which can wait until the program runs."""
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    installed = {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
    names = [_OTHER_NAMES.get(name.lower(), name.lower()) for name in formats]
    for name in names:
        if name not in installed:
            raise RocprofpyError(
                f"There is no output format {name!r}. Choose from {', '.join(sorted(installed))}."
            )
        if name in _EXTRAS and not find_spec(name):
            raise RocprofpyError(f"-f {name} needs a further package: pip install 'rocprofpy[{name}]'")
    return {name: installed[name] for name in names}


def write_all(profile: "Profile", writers: Mapping[str, "EntryPoint"], files: OutputFiles) -> list[str]:
    """Runs every writer, and returns a sentence for each that failed."""
    failures = []
    for name, entry in writers.items():
        try:
            writer: Writer = entry.load()()
            writer.write(profile, files)
        except Exception as error:  # anyone's code, or a full disk
            failures.append(f"The {name} output could not be written: {type(error).__name__}: {error}")
    return failures
