"""The lists of signatures, against the headers of the ROCm that is installed."""

import ctypes
import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile
from support.rocm import include_folder

from rocprofpy.hsa.pyhsa import _argument_types
from rocprofpy.hsa.pyhsa._functions import LIBRARIES, TRACED_FUNCTIONS, function_domain
from rocprofpy.hsa.pyhsa._signatures import parse_signature, stream_use_t
from rocprofpy.results._record_kinds import RECORD_KINDS

SIGNATURES = {library.name: [*map(parse_signature, library.signatures)] for library in LIBRARIES}
HIP = {own.symbol: own for own in SIGNATURES["hip"]}
COMPILER = ["cc", "-x", "c", "-w", "-D__HIP_PLATFORM_AMD__", f"-I{include_folder()}", "-"]


def shape_in_dwarf(entry):
    """The size of an entry's type, and whether that is floating."""
    while "DW_AT_byte_size" not in entry.attributes:
        entry = entry.get_DIE_from_attribute("DW_AT_type")
    name = entry.attributes.get("DW_AT_name")
    return entry.attributes["DW_AT_byte_size"].value, bool(name) and name.value in (b"float", b"double")


def differences(header, signatures, folder):
    """How many of these functions the header declares, and those that take other sizes of argument there."""
    source = f"#include <{header}>\n"
    text = subprocess.check_output([*COMPILER, "-E"], input=source, text=True)
    declared = set(re.findall(r"(\w+)\s*\(", text))
    ours = {own.symbol: own for own in signatures if own.symbol in declared}
    source += "".join(f"__typeof__({name}) *of_{name};\n" for name in ours)
    subprocess.run(
        [*COMPILER, "-g", "-shared", "-o", folder / "types.so"], input=source, text=True, check=True
    )
    found = {}
    with (folder / "types.so").open("rb") as file:
        for entry in next(ELFFile(file).get_dwarf_info().iter_CUs()).get_top_DIE().iter_children():
            if entry.tag == "DW_TAG_variable":
                name = entry.attributes["DW_AT_name"].value.decode().removeprefix("of_")
                function = entry.get_DIE_from_attribute("DW_AT_type").get_DIE_from_attribute("DW_AT_type")
                listed = [own for own in function.iter_children() if own.tag == "DW_TAG_formal_parameter"]
                found[name] = list(map(shape_in_dwarf, listed))
    expected = {
        name: [
            (ctypes.sizeof(_argument_types.ctype_of(own.type)), own.type == "float")
            for own in signature.parameters
        ]
        for name, signature in ours.items()
    }
    return len(ours), {name: (shape, found[name]) for name, shape in expected.items() if found[name] != shape}


def test_hips_signatures_and_structs_are_those_of_its_headers(runtime, tmp_path):
    checked, different = differences("hip/hip_runtime_api.h", HIP.values(), tmp_path)
    assert checked > 250
    assert not different
    source = "#include <stddef.h>\n#include <hip/hip_runtime_api.h>\n"
    for name, structure in vars(_argument_types).items():
        for field, _ in getattr(structure, "_fields_", ()):
            source += (
                f'_Static_assert(offsetof({name}, {field}) == {getattr(structure, field).offset}, "");\n'
            )
    assert "hipMemcpy3DParms, extent" in source
    subprocess.run([*COMPILER, "-fsyntax-only"], input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("symbol", "place"),
    [
        ("hipMemcpyAsync", 4),
        ("hipLaunchKernel", 9),  # two dim3 fill four registers
        ("hipMemset3DAsync", 1),  # its structs are on the stack
        ("hipMemcpy", stream_use_t.STREAM_DEFAULT),
        ("hipMemcpy_spt", stream_use_t.STREAM_NONE),
        ("hipGraphAddMemcpyNode", stream_use_t.STREAM_NONE),
        ("hipExtStreamCreateWithCUMask", stream_use_t.STREAM_MADE),
    ],
)
def test_where_a_call_has_its_stream(symbol, place):
    assert HIP[symbol].stream_place == place


def test_each_list_belongs_to_one_kind_of_record():
    assert len(set(TRACED_FUNCTIONS)) == len(TRACED_FUNCTIONS)
    for name, signatures in SIGNATURES.items():
        kind = RECORD_KINDS.get(name) or RECORD_KINDS[f"{name}_api"]
        assert {function_domain(own.symbol) for own in signatures} == set(kind.domains)
        assert all(own.output in (None, *own.parameters[:1]) for own in signatures)


@pytest.mark.parametrize(
    "line", ["f", "int f(int)", "int f(int a) = b", "int f(dim3 a) = a", "int f(dim3 a) = a.w"]
)
def test_a_line_that_is_no_signature_is_refused(line):
    with pytest.raises(ValueError, match=r"no signature|no number"):
        parse_signature(line)
