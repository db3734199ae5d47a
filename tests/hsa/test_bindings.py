"""pyhsa against the installed ROCm headers, through the compiler."""

import ctypes
import re
import subprocess
from enum import IntEnum

import pytest
from support.probe import PROBE_SOURCES
from support.rocm import PROGRAMS, include_folder

from rocprofpy.hsa.pyhsa import _amd, _aqlprofile, _core, _loader, _table
from rocprofpy.hsa.pyhsa._c_header import declared_in, header
from rocprofpy.hsa.pyhsa._functions import HIP_FUNCTIONS

pytestmark = pytest.mark.every_variant

HEADERS = ("hsa_api_trace", "amd_hsa_signal", "amd_hsa_queue", "hsa_ven_amd_loader", "hsa_ven_amd_aqlprofile")
MODULES = (_core, _amd, _loader, _table, _aqlprofile)
FOR_TOOLS = r"\w+Callback|hip(Api|GetCmd)Name|hipKernelNameRef\w*|hipGetStreamDeviceId|__hipGetPCH"
IN_NO_HEADER = {"kernel_descriptor_t", "_pmc_data"}
AFTER_ROCM_5_2 = {
    "HSA_AMD_AGENT_INFO_DRIVER_UID",
    "HSA_AMD_QUEUE_INFO_DOORBELL_ID",
    "HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID",
    "HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG",
    "HSA_AMD_MEMORY_POOL_PCIE_FLAG",
    "HSA_AMD_MEMORY_POOL_UNCACHED_FLAG",
    "hsa_amd_memory_access_desc_t",
}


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
            if name in IN_NO_HEADER or (name in AFTER_ROCM_5_2 and name not in text):
                continue
            if structure is not _table.HsaApiTable:  # later releases append to it
                ours[f"sizeof({name})"] = ctypes.sizeof(structure)
            for field in (field for field, _ in structure._fields_ if not field.startswith("unused")):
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


@pytest.fixture(scope="module")
def slot_offsets(tmp_path_factory):
    """Where the probe's own code finds each function, in a table of AMD's extensions of this size."""
    folder = tmp_path_factory.mktemp("slots")
    (folder / "abi.h").write_text(header())
    sources = [PROGRAMS / "slot_offsets.c", *(PROBE_SOURCES / name for name in ("api.c", "system.c"))]
    flags = ["-D_GNU_SOURCE", f"-I{folder}", f"-I{PROBE_SOURCES}", "-pthread"]
    subprocess.run(["cc", *flags, *sources, "-o", folder / "offsets"], check=True)

    def offsets(table_bytes, names):
        return list(map(int, subprocess.check_output([folder / "offsets", str(table_bytes), *names]).split()))

    return offsets


@pytest.mark.parametrize("table", ["CoreApiTable", "AmdExtTable"])
def test_table_slots_are_where_the_header_has_them(headers, tmp_path, slot_offsets, table):
    body = re.search(rf"struct {table} \{{(.*?)\}};", (headers / "hsa_api_trace.h").read_text(), re.S)[1]
    names = re.findall(r"(\w+)_fn;", body)
    expressions = ["sizeof(AmdExtTable)", *(f"offsetof({table}, {name}_fn)" for name in names)]
    size, *offsets = evaluate(expressions, headers, tmp_path).values()
    assert slot_offsets(size, names) == offsets


@pytest.mark.parametrize(("size", "offset"), [(400, 304), (424, 304), (456, 320), (608, 320)])
def test_the_slots_that_rocm_5_6_inserted_move_the_later_ones(slot_offsets, size, offset):
    assert slot_offsets(size, ["hsa_amd_queue_intercept_register"]) == [offset]


def test_every_call_that_takes_a_queue_is_hooked(headers, tmp_path):
    text = "".join((headers / name).read_text() for name in ("hsa.h", "hsa_ext_amd.h", "hsa_api_trace.h"))
    in_table = set(re.findall(r"(\w+)_fn;", text))
    taking_a_queue = in_table & set(re.findall(r"(hsa_\w+)\s*\(\s*(?:const )?hsa_queue_t\s*\*", text))
    (tmp_path / "abi.h").write_text(header())
    expanded = subprocess.check_output(["cc", "-E", f"-I{tmp_path}", *PROBE_SOURCES.glob("*.c")], text=True)
    assert len(taking_a_queue) > 20
    assert taking_a_queue - set(re.findall(r'\*api_slot\("(\w+)"\) =', expanded)) == set()


def test_every_function_of_hip_can_be_traced(runtime):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", runtime.library("amdhip64")], text=True)
    exported = set(re.findall(r" T ((?:__)?hip[A-Z]\w+)", symbols))
    assert "hipLaunchKernel" in exported
    assert [name for name in exported - set(HIP_FUNCTIONS) if not re.fullmatch(FOR_TOOLS, name)] == []
