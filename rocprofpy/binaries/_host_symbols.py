"""Names for addresses in the host's binaries: functions from the symbols, and lines from addr2line."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from rocprofpy.binaries._elf_tables import SYMBOL, are_functions
from rocprofpy.binaries._names import as_text, base_name, demangle

_TOOLS = ("llvm-addr2line", *(f"llvm-addr2line-{version}" for version in range(30, 13, -1)), "addr2line")
_SECONDS_FOR_LINES = 120
_ADDRESS_LINE = re.compile(r"^0x[0-9a-f]+\n", re.MULTILINE)
_FILE_AND_LINE = re.compile(r"(.*):(\d+|\?)(?: \(discriminator \d+\))?")


class SourcePlace(NamedTuple):
    function: str | None
    file: str | None
    line: int | None


class Naming(NamedTuple):
    places: dict[int, list[SourcePlace]]  # for each address, its function and then those inlined into it
    lacks_lines: bool  # though the binary has debug information


def name_addresses(binary: Path, addresses: Collection[int], tool_folders: Sequence[Path]) -> Naming:
    """An address that no symbol covers, as in a stripped program, gets no name rather than a neighbour's."""
    try:
        with binary.open("rb") as file:
            elf = ELFFile(file)
            functions = _functions(elf, addresses)
            has_debug_information = _has_debug_information(elf, binary)
    except (OSError, ELFError, ValueError):
        return Naming({}, False)
    lines = _lines(binary, list(addresses), tool_folders) if has_debug_information else {}
    places = {}
    for address in addresses:
        outermost, *inlined = lines.get(address) or [SourcePlace(None, None, None)]
        places[address] = [outermost._replace(function=functions.get(address, outermost.function)), *inlined]
    return Naming(places, has_debug_information and not lines)


def _functions(elf: ELFFile, addresses: Collection[int]) -> dict[int, str]:
    table = elf.get_section_by_name(".symtab") or elf.get_section_by_name(".dynsym")
    if table is None:
        return {}
    symbols = np.frombuffer(table.data(), SYMBOL)  # pyelftools takes seconds for a library like PyTorch's
    symbols = symbols[are_functions(symbols) & (symbols["size"] > 0)]
    symbols = symbols[np.argsort(symbols["address"], kind="stable")]
    starts, names, found = symbols["address"].copy(), elf.get_section(table["sh_link"]).data(), {}
    for address in addresses:
        after = int(np.searchsorted(starts, np.uint64(address), "right"))
        if after and address - int(starts[after - 1]) < int(symbols["size"][after - 1]):
            name = int(symbols["name"][after - 1])
            found[address] = demangle(as_text(names[name : names.index(0, name)]))
    return found


def _has_debug_information(elf: ELFFile, binary: Path) -> bool:
    """In itself, or in a file beside it, as `objcopy --add-gnu-debuglink` leaves it."""
    if link := elf.get_section_by_name(".gnu_debuglink"):
        name = os.fsdecode(link.data().partition(b"\0")[0])
        if any((folder / name).is_file() for folder in (binary.parent, binary.parent / ".debug")):
            return True
    return elf.get_section_by_name(".debug_line") is not None


def _lines(binary: Path, addresses: Sequence[int], folders: Sequence[Path]) -> dict[int, list[SourcePlace]]:
    """Tries LLVM's tool before GNU's, which is slower and may be older than the compiler."""
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])
    for tool in filter(None, (shutil.which(name, path=search) for name in _TOOLS)):
        try:
            printed = subprocess.run(
                [tool, "-a", "-f", "-i", "-e", binary],
                input="".join(f"{address:#x}\n" for address in addresses).encode(),
                capture_output=True,
                env={"LC_ALL": "C"},  # so with no server to ask for debug information, and nothing preloaded
                timeout=_SECONDS_FOR_LINES,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            continue
        if len(answers := _ADDRESS_LINE.split(as_text(printed))[1:]) == len(addresses):
            places = map(_places_in if "llvm" in Path(tool).name else _places_from_gnu, answers)
            return dict(zip(addresses, places, strict=True))
    return {}


def _places_from_gnu(answer: str) -> list[SourcePlace]:
    """GNU's tool gives an inlined function that has no mangled name the symbol around it."""
    places = _places_in(answer)
    if len(places) > 1 and base_name(places[-1].function or "") == base_name(places[0].function or ""):
        places[-1] = places[-1]._replace(function=None)
    return places


def _places_in(answer: str) -> list[SourcePlace]:
    """addr2line prints two lines for each function, the innermost first."""
    lines, places = answer.splitlines(), []
    for function, source in zip(lines[::2], lines[1::2], strict=False):
        found = _FILE_AND_LINE.fullmatch(source)
        if found and found[1] not in ("", "??") and found[2] != "?":
            name = None if function == "??" else demangle(function)
            places.append(SourcePlace(name, os.path.normpath(found[1]), int(found[2]) or None))
    return places[::-1]
