"""Line tables as each way of compiling writes them, and the source that goes with them."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support.disassembly import llvm
from support.rocm import require

from rocprofpy.binaries import _disassembly, _line_programs
from rocprofpy.binaries._listings import CodeObject
from rocprofpy.binaries._source_owners import Owner, owners_of, shown_path
from rocprofpy.binaries._source_text import Build

pytestmark = pytest.mark.before_rocm7
# Without HIP's headers a compile takes a tenth of the time.
FILES = {
    "vendor/include/c++/12/square.h": b"""DEVICE int square(int x) {
    return x * x;
}
""",
    "include/hip/mine.h": b"""DEVICE int id() {
    return __builtin_amdgcn_workitem_id_x() * 33;
}
""",
    "my kernels/k.hip": b"""#define DEVICE __attribute__((device)) static
#include "../vendor/include/c++/12/square.h"
#include "../include/hip/mine.h"
extern "C" __attribute__((global))
void first(int *out, const int *in) {
    int value = in[id()]; // caf\xe9\r
    // no code
    out[id()] = square(value);
}
int for_the_host;
extern "C" __attribute__((global)) void second(int *out) { *out = square(*out); }
""",
}
SOURCE = "my kernels/k.hip"
LOAD, STORE = "    int value = in[id()]; // caf\\xe9", "    out[id()] = square(value);"
TARGET = "-x hip -nogpuinc -nogpulib -O2 --cuda-device-only --no-gpu-bundle-output -w -c"


def compile_in(folder, flags, arch="gfx90a", files=FILES):
    require(shutil.which("clang++-19"), "clang 19")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    words = [*TARGET.split(), f"--offload-arch={arch}", *(own.format(folder) for own in flags.split())]
    subprocess.run(
        ["clang++-19", *words, SOURCE, "-o", "k.hsaco"], cwd=folder, check=True, capture_output=True
    )
    return folder / "k.hsaco"


@pytest.fixture
def listed(cli):
    """By the start of each instruction's name: its file's name, its line and the text. Then the warnings."""

    def listed(path):
        result = cli("kernels", path, "--disassemble", "--json", "--kernel", "first")
        [kernel] = json.loads(result.stdout)
        return {
            "_".join(own["instruction"].split()[0].split("_")[:3]): (
                own["file"] and Path(own["file"]).name,
                own["line"],
                own["text"],
            )
            for own in kernel["instructions"]
        }, result.stderr

    return listed


@pytest.mark.parametrize(
    "flags",
    [
        "-gline-tables-only",
        "-g -gz=zlib",
        "-g -gz=zstd -ffunction-sections",
        "-g -gdwarf-4",
        "-g -gdwarf-2",
        "-g -gsplit-dwarf",
        "-g -save-temps",
        "-g -fdebug-prefix-map={}=/build/elsewhere",
        "-gline-tables-only -fdebug-prefix-map={}=.",
    ],
)
def test_code_is_charged_to_the_users_own_line_however_it_was_compiled(listed, tmp_path, flags):
    lines, warnings = listed(compile_in(tmp_path, flags))
    assert (lines["global_load_dword"], warnings) == (("k.hip", 6, LOAD), "")
    assert lines["global_store_dword"] == lines["v_mul_lo"] == ("k.hip", 8, STORE)
    assert lines["v_mul_u32"] == ("mine.h", 2, "    return __builtin_amdgcn_workitem_id_x() * 33;")


@pytest.mark.parametrize("flags", ["-gline-tables-only -gembed-source", "-g -gembed-source -save-temps"])
def test_embedded_text_stands_in_for_a_file_that_is_gone(listed, tmp_path, flags):
    code = compile_in(tmp_path, flags)
    (tmp_path / SOURCE).unlink()
    assert listed(code)[0]["global_store_dword"] == ("k.hip", 8, STORE)


@pytest.mark.parametrize(
    ("flags", "change", "seconds_later"),
    [
        ("-gline-tables-only", (b"square(value)", b"square(wrong)"), -100),  # which only its checksum shows
        ("-g -gdwarf-4", (b"square(value)", b"square(wrong)"), 100),  # only its time
        ("-g -gdwarf-4", (b"void first", b"\nvoid first"), -100),  # only its columns
    ],
)
def test_a_file_that_has_changed_is_not_shown(listed, tmp_path, flags, change, seconds_later):
    code, source = compile_in(tmp_path, flags), tmp_path / SOURCE
    source.write_bytes(source.read_bytes().replace(*change))
    os.utime(source, (code.stat().st_mtime + seconds_later,) * 2)
    lines, warnings = listed(code)
    assert lines["global_store_dword"] == ("k.hip", 8, None)
    assert f"{source} has changed since it was compiled" in warnings


def test_a_lost_dwo_file_is_named(listed, tmp_path):
    code = compile_in(tmp_path, "-g -gsplit-dwarf")
    [split] = tmp_path.glob("*.dwo")
    split.unlink()
    lines, warnings = listed(code)
    assert (lines["global_store_dword"], lines["v_mul_lo"][:2]) == (("k.hip", 8, STORE), ("square.h", 2))
    assert f"needs {split}, which is gone" in warnings


def test_without_line_tables_the_flag_is_named(listed, tmp_path):
    lines, warnings = listed(compile_in(tmp_path, ""))
    assert set(lines.values()) == {(None, None, None)}
    assert "compile with -gline-tables-only" in warnings


def test_objdump_stands_in_for_comgr(listed, tmp_path, monkeypatch):
    monkeypatch.setattr(_disassembly.Disassembler, "_libraries", lambda _: ["libnot_there.so"])
    assert listed(compile_in(tmp_path, "-g", "gfx1100"))[0]["global_store_b32"] == ("k.hip", 8, STORE)


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
def test_the_loads_of_a_clause_keep_their_own_lines(cli, tmp_path, arch):
    source = b"""extern "C" __attribute__((global)) void gather(int *out, const int *in, int stride) {
        int at = __builtin_amdgcn_workitem_id_x();
        int near = in[at + 1];
        int far = in[at * stride];
        out[at] = near + far;
    }"""
    code = compile_in(tmp_path, "-gline-tables-only", arch, {SOURCE: source})
    [kernel] = json.loads(cli("kernels", code, "--disassemble", "--json").stdout)
    listed = kernel["instructions"]
    first = next(at for at, own in enumerate(listed) if own["instruction"].startswith("global_load"))
    clause, *loads = listed[first - 1 : first + 2]
    assert clause["instruction"] == "s_clause 0x1"
    assert {own["instruction"].endswith("offset:4"): own["line"] for own in loads} == {True: 3, False: 4}
    assert [own["is_inferred"] for own in loads] == [False, True]


def test_rows_and_inlined_calls_are_those_that_llvm_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(_line_programs, "_BYTES_BETWEEN_STATES", 3)
    path = compile_in(tmp_path, "-g")
    code = CodeObject(path.read_bytes())
    for listing in code.listings(code.functions[::-1], None):
        addresses = range(listing.start, listing.end, 4)
        answers = json.loads(
            llvm("llvm-symbolizer", "--output-style=JSON", f"--obj={path}", *map(hex, addresses))
        )
        for address, answer in zip(addresses, answers, strict=True):
            frame = next(own for own in answer["Symbol"] if "square.h" not in own["FileName"])
            own = listing.at(address)
            expected = (os.path.normpath(frame["FileName"]), frame["Line"]) if frame["Line"] else None
            assert (None if own.is_inferred else (own.file, own.line)) == expected


def test_only_the_bodies_of_functions_are_kept(tmp_path):
    code = CodeObject(compile_in(tmp_path, "-g").read_bytes())
    [first] = code.listings([code.by_symbol["first"]], None)
    assert [own.line for own in first.shown_lines if own.file.endswith("k.hip")] == [5, 6, 7, 8, 9]


def debug_extents(path):
    with path.open("rb") as file:
        sections = [own for own in ELFFile(file).iter_sections() if own.name.startswith(".debug")]
        return {own.name: range(own["sh_offset"], own["sh_offset"] + own["sh_size"]) for own in sections}


@pytest.mark.parametrize(
    ("part", "byte", "reason"),
    [(slice(4, 5), 9, "it is of DWARF version 9"), (slice(-40, None), 0xFF, "its end is damaged")],
)
def test_an_unknown_or_overwritten_table_costs_only_the_lines(listed, tmp_path, part, byte, reason):
    path = compile_in(tmp_path, "-g")
    whole, content = listed(path)[0], bytearray(path.read_bytes())
    for at in debug_extents(path)[".debug_line"][part]:
        content[at] = byte
    path.write_bytes(content)
    lines, warnings = listed(path)
    assert lines == dict.fromkeys(whole, (None, None, None))
    assert f"The line table of first cannot be read ({reason})" in warnings


@pytest.mark.parametrize("flags", ["-g -gembed-source", "-g -gdwarf-4", "-g -gz=zstd"])
def test_no_damage_to_a_line_table_raises(tmp_path, flags):
    path, chance = compile_in(tmp_path, flags), random.Random(1)
    whole, places = path.read_bytes(), [at for extent in debug_extents(path).values() for at in extent]
    problems = 0
    for _ in range(400):
        content = bytearray(whole)
        for at in chance.sample(places, chance.choice([1, 1, 4])):
            content[at] = chance.choice([0, 0x7F, 0x80, 0xFF, chance.randrange(256)])
        code = CodeObject(bytes(content))
        listings = code.listings(code.functions, None)
        code.sources(listings, Build(2**63, [tmp_path]))
        assert [own.symbol for own in listings] == ["first", "second"]
        problems += any(own.problem for own in listings)
    assert problems > 50


def test_whose_a_file_is():
    owners = {
        "/opt/rocm-7.2.0/include/hip/amd_detail/amd_hip_runtime.h": Owner.LANGUAGE,
        "/opt/rocm-7.2.0/include/hip/hip_cooperative_groups.h": Owner.LANGUAGE,
        "/opt/rocm-7.2.0/lib/llvm/lib/clang/22/include/__clang_hip_math.h": Owner.LANGUAGE,
        "/venv/lib/python3.12/site-packages/triton/language/standard.py": Owner.LANGUAGE,
        shown_path(b"/tmp/comgr-30856-0-c86d61/include/hiprtc_runtime.h"): Owner.LANGUAGE,
        "/opt/rocm-7.2.0/include/rocprim/block/block_scan.hpp": Owner.LIBRARY,
        "/opt/rocm-7.2.0/share/hip/samples/MatrixTranspose.cpp": Owner.USER,
        "/home/ada/solver/include/hip/hip_kernels.h": Owner.USER,
        "/usr/src/solver/include/stencil.h": Owner.USER,
        shown_path(b"/tmp/comgr-4713ba/input/poly.hip"): Owner.USER,
    }
    assert owners_of(owners) == owners
