"""Choosing and layering definitions: built in, installed, `-m`, `-E` and `--metric`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._architectures import bare_name, family_of
from rocprofpy.metrics._blocks import UnknownBlockError
from rocprofpy.metrics._builtin import ARCHITECTURES, architectures_with, built_in_definitions, is_built_in
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._file_entries import by_name, make_definition

__all__ = ["ARCHITECTURES", "load_catalogue"]

_GLOBAL = "global"
# Newest first. ROCPROFILER_METRICS_PATH names a folder that holds one of these.
_FILE_NAMES = ("config.yaml", "counter_defs.yaml", "derived_counters.xml", "metrics.xml")
_INSTALL_FOLDERS = ("share/rocprofiler-sdk", "libexec/rocprofiler/counters", "lib/rocprofiler")


class _DefinitionsFile(Protocol):
    def scopes(self) -> list[str]: ...

    def definitions(self, scope: str) -> dict[str, Definition]: ...


def load_catalogue(
    architecture: str,
    *,
    replacement: Path | None = None,
    extras: Sequence[Path] = (),
    inline: Sequence[str] = (),
    rocm_roots: Sequence[Path] = (),
    stored: Sequence[Definition] | None = None,
) -> Catalogue:
    """A catalogue in layers, of which later ones win: the base, a past run's `stored`, `extras`, `inline`."""
    architecture = bare_name(architecture)
    warnings: list[str] = []
    from_files: dict[str, Definition] = {}
    if replacement is not None:
        base: Iterable[Definition] = ()
        from_files = _read_for(architecture, _file_in(replacement), warnings)
        if not from_files:
            raise RocprofpyError(warnings[-1])
    elif is_built_in(architecture):
        base = built_in_definitions(architecture)
    else:
        base = _installed(architecture, rocm_roots, warnings, is_optional=bool(extras) or stored is not None)
    for extra in extras:
        from_files |= _read_for(architecture, extra, warnings)
    on_the_spot = by_name(map(_inline_definition, inline), architecture)

    definitions = [*base, *(stored or ()), *from_files.values(), *on_the_spot.values()]
    newer_roots = rocm_roots if replacement is None and is_built_in(architecture) else ()
    read_installed = partial(_installed_for_exactly, architecture, newer_roots)
    catalogue = Catalogue(architecture, definitions, architectures_with, read_installed)
    for name in (*from_files, *on_the_spot):
        with suppress(UnknownBlockError):  # raised again for whoever asks for it
            catalogue.check(name)
    catalogue.warnings = tuple(warnings)
    return catalogue


def _inline_definition(text: str) -> Definition:
    name, _, expression = text.partition("=")
    if not expression.strip():
        raise RocprofpyError(f"--metric {text!r}: write NAME=formula, as in 'PerWave=SQ_INSTS/SQ_WAVES'.")
    fields = {"expression": expression, "description": "Defined on the command line."}
    return make_definition(name, fields, "--metric", None)


def _file_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in _FILE_NAMES:
        if (path / name).is_file():
            return path / name
    raise RocprofpyError(f"{path} is a folder with none of {', '.join(_FILE_NAMES)}. Name the file.")


def _open(path: Path) -> _DefinitionsFile:
    # yaml is slow to import, and most runs need neither reader.
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        from rocprofpy.metrics._yaml_definitions import YamlDefinitions

        return YamlDefinitions(path)
    from rocprofpy.metrics._xml_definitions import XmlDefinitions

    return XmlDefinitions(path)


def _read_for(architecture: str, path: Path, warnings: list[str]) -> dict[str, Definition]:
    return _definitions_for(architecture, path, _open(path), warnings)


def _definitions_for(
    architecture: str, path: Path, file: _DefinitionsFile, warnings: list[str]
) -> dict[str, Definition]:
    """The architecture's scope, or failing that its family's, over the global one."""
    scopes = file.scopes()
    scope = architecture if architecture in scopes else family_of(architecture)
    own = file.definitions(scope) if scope in scopes else {}
    if scope != architecture:
        # Event ids differ within a family: gfx9's for SQ_INSTS_VMEM_WR counts additions on gfx90a.
        known = {entry.name: entry for entry in built_in_definitions(architecture) if entry.block}
        own = {name: known.get(name, entry) if entry.block else entry for name, entry in own.items()}
        if unsure := [name for name, entry in own.items() if entry.block and name not in known]:
            warnings.append(
                f"{path} does not name {architecture}, so its counters for {scope} are used, such as "
                f"{unsure[0]}. Event ids differ within a family: check the results."
            )
    found = (file.definitions(_GLOBAL) if _GLOBAL in scopes else {}) | own
    if not found:
        others = [name for name in scopes if name != architecture][:40]
        hint = f" It has entries for {', '.join(others)}." if others else ""
        warnings.append(f"{path} defines nothing for {architecture}.{hint}")
    return found


def _installed_files(roots: Sequence[Path]) -> list[Path]:
    paths = (root / folder / name for root in roots for folder in _INSTALL_FOLDERS for name in _FILE_NAMES)
    return [path for path in dict.fromkeys(paths) if path.is_file()]


def _installed_for_exactly(architecture: str, roots: Sequence[Path]) -> Iterable[Definition]:
    """The first installed definitions that name the architecture. Its family's may have other event ids."""
    for file in map(_open, _installed_files(roots)):
        if architecture in file.scopes():
            return file.definitions(architecture).values()
    return ()


def _installed(
    architecture: str, roots: Sequence[Path], warnings: list[str], *, is_optional: bool
) -> Iterable[Definition]:
    files = {path: _open(path) for path in _installed_files(roots)}
    for scope in (architecture, family_of(architecture)):
        for path, file in files.items():
            if scope in file.scopes():
                return _definitions_for(architecture, path, file, warnings).values()
    if is_optional:
        return ()
    searched = f", nor in the ROCm at {', '.join(map(str, roots))}" if roots else ""
    raise RocprofpyError(
        f"There are no counter definitions for {architecture!r} built in{searched}. "
        f"Give a file of them with -m. Built in are {', '.join(ARCHITECTURES)}."
    )
