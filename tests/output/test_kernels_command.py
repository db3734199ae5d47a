import json
import random
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
import zstandard
from click.testing import CliRunner
from support.profiles import SAXPY, bare_profile, dispatch, make_process, make_profile
from support.rocm import Runtime, require

from rocprofpy.analysis._kernel_resources import describe, kernels_of_run
from rocprofpy.binaries._code_objects import read_kernels
from rocprofpy.cli import main

NAMES = ["light", "vector_registers", "both_register_files", "much_lds", "spilling"]


def kernels(*words, status=0):
    result = CliRunner().invoke(main, ["kernels", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def listed(*words):
    return {row["name"]: row for row in json.loads(kernels("--json", *words).stdout)}


@pytest.fixture(scope="module")
def code():
    return Runtime("system", "gfx90a").code_object(Path(__file__).with_name("programs") / "resources.hip")


def test_resources_and_occupancy(code):
    rows = listed(code)
    columns = ("vgpr_count", "agpr_count", "lds_bytes", "waves_per_simd", "limiter")
    assert {name: [rows[name][column] for column in columns] for name in NAMES[1:3]} == {
        "vector_registers": [100, 0, 0, 4, "VGPRs"],
        "both_register_files": [128, 40, 0, 3, "VGPRs"],
    }
    assert [rows["much_lds"][column] for column in columns[2:]] == [20000, 3, "LDS"]
    assert [rows["light"][column] for column in columns[2:]] == [0, 8, None]
    assert [name for name, row in rows.items() if row["vgpr_spills"] and row["scratch_bytes"]] == ["spilling"]


def test_the_table(code):
    heading, *rows = kernels(code).stdout.splitlines()
    assert heading.split()[:6] == ["Target", "VGPRs", "AGPRs", "SGPRs", "LDS", "Scratch"]
    assert [row.split()[-1] for row in rows] == NAMES
    assert rows[2].split()[-6:] == ["256", "3", "of", "8", "VGPRs", "both_register_files"]


def test_another_workgroup_size_holds_up_to_the_kernels_bound(code):
    assert listed(code, "--workgroup-size", 64)["much_lds"]["waves_per_simd"] == 0.75
    assert [row["workgroup_size"] for row in listed(code, "--workgroup-size", 512).values()] == [256] * 4 + [
        512
    ]


def test_choosing_an_architecture(code):
    assert list(listed(code, "--arch", "GFX90A")) == NAMES
    assert "no kernel for gfx90, only for gfx90a" in kernels(code, "--arch", "gfx90", status=2).stderr


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_clangs_bundles(code, tmp_path, options):
    require(shutil.which("clang-offload-bundler-19"), "clang-offload-bundler-19")
    targets = "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a"
    files = ["--input=/dev/null", f"--input={code}", f"--output={tmp_path / 'bundle'}"]
    subprocess.run(["clang-offload-bundler-19", "--type=o", targets, *files, *options], check=True)
    assert (tmp_path / "bundle").read_bytes().startswith(b"CCOB") == bool(options)
    assert listed(tmp_path / "bundle") == listed(code)


def compressed(content, version, method, size=None):
    packed = (zlib.compress, zstandard.compress)[method](content)
    size = size or len(content)
    sizes = {1: ("I", size), 2: ("II", len(packed) + 24, size), 3: ("QQ", len(packed) + 32, size)}[version]
    return struct.pack(f"<4sHH{sizes[0]}8x", b"CCOB", version, method, *sizes[1:]) + packed


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("method", [0, 1])
def test_compressed_bundles_among_other_bytes(code, tmp_path, version, method):
    (tmp_path / "library").write_bytes(
        b"CCOB is a word" + (compressed(code.read_bytes(), version, method) + b"rest") * 2
    )
    problems = []
    assert len(read_kernels(tmp_path / "library", problems)) == 2 * len(NAMES)
    assert problems == []


def test_a_program_and_its_run(profiler, programs):
    built = listed(programs["hip"][0])
    assert list(built) == [SAXPY]
    folder = profiler.run("--kernel-trace", *programs["hip"]).folder
    launched = listed(folder)
    assert launched[SAXPY] == built[SAXPY] | {"calls": 4}
    assert all(row["calls"] for row in launched.values())
    assert listed(folder, "--all").keys() > launched.keys()


def test_a_run_gives_the_commonest_launch_with_its_dynamic_lds():
    rows = [dispatch(1), *(dispatch(n, workgroup_x=64, group_segment_bytes=32768) for n in (2, 3))]
    (kernel,) = kernels_of_run(make_profile(make_process(rows), make_process(rows)), [], unused_too=False)
    expected = {
        "calls": 6,
        "workgroup_size": 64,
        "lds_bytes": 32768,
        "waves_per_simd": 0.5,
        "vgpr_spills": None,
    }
    assert describe(kernel, None).items() >= expected.items()


def test_what_another_tools_file_lacks_is_unknown():
    rows = [describe(kernel, None) for kernel in kernels_of_run(bare_profile(), [], unused_too=True)]
    assert [(row["name"], row["calls"], row["waves_per_simd"]) for row in rows] == [
        ("a", 2, None),
        ("b", 1, None),
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda code: b"", "No AMD GPU kernel"),
        (lambda code: b"some text", "No AMD GPU kernel"),
        (lambda code: code[:-100], "code object at byte 0 cannot be read (it is cut short)"),
        (lambda code: compressed(code, 2, 1)[:-100], "bundle at byte 0 cannot be read"),
        (lambda code: compressed(code, 3, 1, size=1 << 50), "the limit is 4 GiB"),
    ],
)
def test_bad_files_are_refused_with_the_cause(code, tmp_path, spoil, message):
    (tmp_path / "file").write_bytes(spoil(code.read_bytes()))
    assert message in kernels(tmp_path / "file", status=2).stderr


def test_damage_anywhere_spares_the_next_code_object(code, tmp_path):
    whole, chance = code.read_bytes(), random.Random(1)
    # The header and metadata come first, and the section table last.
    places = [*range(8, 40), *range(62, 3000), *range(len(whole) - 900, len(whole))]
    for _ in range(100):
        damaged = bytearray(whole)
        for place in chance.sample(places, 6):
            damaged[place] = chance.randrange(256)
        (tmp_path / "file").write_bytes(damaged + whole)
        assert listed(tmp_path / "file").keys() >= set(NAMES)


def assembled(folder, target, *options):
    """A kernel of 96 VGPRs, built with no HIP, which lacks most targets here."""
    require(shutil.which("clang-19"), "clang-19")
    (folder / "k.cl").write_text('kernel ATTRIBUTE void k() { __asm volatile("" ::: "v95"); }')
    command = ["clang-19", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-DATTRIBUTE="]
    subprocess.run([*command, "-w", *options, "k.cl", "-o", "k.hsaco"], cwd=folder, check=True)
    return folder / "k.hsaco"


def test_a_generic_target_takes_its_occupancy_from_arch(tmp_path):
    code = assembled(tmp_path, "gfx11-generic", "-mcode-object-version=6")
    assert listed(code)["k"]["waves_per_simd"] is None
    assert [listed(code, "--arch", gpu)["k"]["waves_per_simd"] for gpu in ("gfx1151", "gfx1153")] == [16, 10]
    assert "only for gfx11-generic" in kernels(code, "--arch", "gfx1200", status=2).stderr


def test_occupancy_follows_the_registers_that_are_allocated_and_not_those_used(tmp_path):
    code = assembled(tmp_path, "gfx90a", "-DATTRIBUTE=__attribute__((amdgpu_waves_per_eu(1, 2)))")
    assert listed(code)["k"].items() >= {"vgpr_count": 96, "waves_per_simd": 2}.items()


def test_the_target_is_read_from_a_triple_with_no_double_dash(code, tmp_path):
    """As Triton 3.9 writes it."""
    (tmp_path / "file").write_bytes(code.read_bytes().replace(b"amdgcn-amd-amdhsa--", b"amdgpu9.a-amd-a-un-"))
    assert listed(tmp_path / "file") == listed(code)
