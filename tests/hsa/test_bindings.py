"""pyhsa against the installed ROCm headers, through the compiler."""

import ctypes
import re
import subprocess
from enum import IntEnum

import pytest
from support.rocm import include_folder

from rocprofpy.hsa.pyhsa import _amd, _aqlprofile, _core, _loader, _table
from rocprofpy.hsa.pyhsa._c_header import declared_in

HEADERS = ("hsa_api_trace", "amd_hsa_signal", "hsa_ven_amd_loader", "hsa_ven_amd_aqlprofile")
MODULES = (_core, _amd, _loader, _table, _aqlprofile)
IN_NO_HEADER = {"kernel_descriptor_t", "_pmc_data"}
AFTER_ROCM_5_2 = {"HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID", "HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG"}


@pytest.fixture
def headers(runtime):
    return (runtime.prefix / "include" if runtime.prefix else include_folder()) / "hsa"


def evaluate(expressions, headers, folder):
    """What the compiler makes of each constant expression."""
    source = ["#include <cstddef>", "#include <cstdio>", *(f'#include "{name}.h"' for name in HEADERS)]
    source += ["template <class R, class... A> int arity(R (*)(A...)) { return sizeof...(A); }"]
    source += ["int main() {", *(f'printf("%ld\\n", (long)({text}));' for text in expressions), "}"]
    (folder / "check.cpp").write_text("\n".join(source))
    flags = ["-w", "-DAMD_INTERNAL_BUILD", f"-I{headers}", f"-I{folder}"]
    (folder / "inc").symlink_to(headers)
    subprocess.run(["c++", *flags, folder / "check.cpp", "-o", folder / "check"], check=True)
    return dict(zip(expressions, map(int, subprocess.check_output([folder / "check"]).split()), strict=True))


def test_sizes_offsets_and_constants_equal_the_headers(headers, tmp_path):
    text = "".join(path.read_text(errors="replace") for path in headers.glob("*.h"))
    ours = {}
    for module in MODULES:
        for structure in declared_in(module, ctypes.Structure):
            name = structure.__name__
            if name in IN_NO_HEADER:
                continue
            if structure is not _table.HsaApiTable:  # later releases append to it
                ours[f"sizeof({name})"] = ctypes.sizeof(structure)
            for field, _ in structure._fields_:
                ours[f"offsetof({name}, {field})"] = getattr(structure, field).offset
                ours[f"sizeof((({name} *)0)->{field})"] = getattr(structure, field).size
        for item in (item for enumeration in declared_in(module, IntEnum) for item in enumeration):
            if item.name in text or item.name not in AFTER_ROCM_5_2:
                ours[item.name] = item.value
    assert len(ours) > 200
    assert evaluate(list(ours), headers, tmp_path) == ours


def test_functions_take_as_many_arguments_as_the_headers_say(headers, tmp_path):
    functions = _core.FUNCTIONS + _amd.FUNCTIONS + _aqlprofile.FUNCTIONS
    ours = {f"arity((decltype(&{declared.name}))0)": len(declared.arguments) for declared in functions}
    assert evaluate(list(ours), headers, tmp_path) == ours


@pytest.mark.parametrize(
    ("table", "slots"), [("CoreApiTable", _table.CORE_SLOTS), ("AmdExtTable", _table.AMD_EXT_SLOTS)]
)
def test_table_slots_are_where_the_header_has_them(headers, tmp_path, table, slots):
    body = re.search(rf"struct {table} \{{(.*?)\}};", (headers / "hsa_api_trace.h").read_text(), re.S)[1]
    names = [name for name in re.findall(r"(\w+)_fn;", body) if name in slots]
    size, *offsets = evaluate(
        [f"sizeof({table})", *(f"offsetof({table}, {name}_fn)" for name in names)], headers, tmp_path
    ).values()
    assert _table.slot_offsets(slots, size) == dict(zip(names, offsets, strict=True))


@pytest.mark.parametrize(("size", "offset"), [(400, 296), (424, 296), (456, 312), (608, 312)])
def test_the_slots_that_rocm_5_6_inserted_move_the_later_ones(size, offset):
    assert _table.slot_offsets(_table.AMD_EXT_SLOTS, size)["hsa_amd_queue_intercept_create"] == offset
