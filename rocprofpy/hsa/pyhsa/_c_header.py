"""Prints the probe's C header, so that every struct has one definition and the build needs no ROCm."""

import ctypes
import json
import zlib
from collections.abc import Iterator
from enum import IntEnum
from types import ModuleType
from typing import Any

from . import (
    _amd,
    _aqlprofile,
    _attach,
    _c_wrappers,
    _core,
    _development,
    _loader,
    _messages,
    _pc_sampling,
    _records,
    _replay,
    _session,
    _signatures,
    _stack_records,
    _table,
    _trace_records,
)

MODULES = (
    _core,
    _amd,
    _development,
    _loader,
    _table,
    _aqlprofile,
    _pc_sampling,
    _records,
    _replay,
    _stack_records,
    _attach,
    _messages,
    _signatures,
    _trace_records,
)
_SCALARS: dict[Any, str] = {
    None: "void",
    ctypes.c_bool: "_Bool",
    ctypes.c_char: "char",
    ctypes.c_char_p: "const char *",
    ctypes.c_void_p: "void *",
    **{
        getattr(ctypes, f"c_{sign}int{bits}"): f"{sign}int{bits}_t"
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}


def declared_in(module: ModuleType, base: type) -> list[Any]:
    """The module's own subclasses of `base`, in the order of their definition."""
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    return [value for value in classes if issubclass(value, base) and value.__module__ == module.__name__]


def c_type(kind: Any) -> str:
    """A C spelling that a name can simply follow."""
    if kind in _SCALARS:
        return _SCALARS[kind]
    if issubclass(kind, ctypes.Structure):
        return str(kind.__name__)
    if issubclass(kind, ctypes.Array):
        return f"__typeof__({c_type(kind._type_)}[{kind._length_}])"
    if hasattr(kind, "_argtypes_"):
        return _function_pointer(kind._restype_, kind._argtypes_)
    return f"{c_type(kind._type_)} *"


def _function_pointer(result: Any, arguments: tuple[Any, ...]) -> str:
    return f"__typeof__({c_type(result)} (*)({', '.join(map(c_type, arguments)) or 'void'}))"


def _declarations(module: ModuleType) -> Iterator[str]:
    for name, value in vars(module).items():
        if name.isupper() and not name.startswith("_") and isinstance(value, int | str):
            suffix = "u" if isinstance(value, int) else ""
            yield f"#define {name} {json.dumps(value)}{suffix}"
    for enumeration in declared_in(module, IntEnum):
        yield "enum {" + ", ".join(f"{item.name} = {item.value}" for item in enumeration) + "};"
    for structure in declared_in(module, ctypes.Structure):
        name = structure.__name__
        fields = " ".join(f"{c_type(kind)} {field};" for field, kind in structure._fields_)
        yield f"typedef struct {{ {fields} }} {name};"
        yield f'_Static_assert(sizeof({name}) == {ctypes.sizeof(structure)}, "{name}");'


def _api() -> Iterator[str]:
    required = _core.FUNCTIONS + _amd.FUNCTIONS
    functions = required + _amd.LATER_FUNCTIONS + _development.FUNCTIONS
    yield "typedef struct {"
    for declared in functions:
        yield f"    {_function_pointer(declared.result, declared.arguments)} {declared.name};"
    yield "} hsa_api_t;"
    entries = (f"X({declared.name}, {int(declared in required)})" for declared in functions)
    yield "#define FOR_EACH_API_FUNCTION(X) " + " ".join(entries)  # the name, and whether it is required
    for table, slots in (("CORE", _table.CORE_SLOTS), ("AMD_EXT", _table.AMD_EXT_SLOTS)):
        entries = (f"X({name}, {_table.INSERTED_AT_TABLE_SIZE.get(name, 0)})" for name in slots)
        yield f"#define FOR_EACH_{table}_SLOT(X) " + " ".join(entries)
    later = (f"X({name}, {slot})" for name, slot in _table.LATER_AMD_EXT_SLOTS.items())
    yield "#define FOR_EACH_LATER_AMD_EXT_SLOT(X) " + " ".join(later)
    yield from _c_wrappers.wrapper_macros()


def _exports() -> Iterator[str]:
    yield '#define EXPORT __attribute__((visibility("default")))'
    for declared in _session.FUNCTIONS:
        arguments = ", ".join(map(c_type, declared.arguments)) or "void"
        yield f"EXPORT {c_type(declared.result)} {declared.name}({arguments});"


def abi_checksum() -> int:
    """Equal for a probe and a controller that understand each other."""
    return zlib.crc32("".join(line for module in MODULES for line in _declarations(module)).encode())


def header() -> str:
    declarations = [line for module in MODULES for line in _declarations(module)]
    declarations.append(f"#define ABI_CHECKSUM {abi_checksum()}u")
    return "\n".join(["#pragma once", "#include <stdint.h>", *declarations, *_api(), *_exports()])


if __name__ == "__main__":
    print(header())
