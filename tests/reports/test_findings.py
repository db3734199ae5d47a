"""Programs with known faults, run on the virtual GPU."""

import json
from pathlib import Path

import pytest
from support.profiler import Profiler
from support.rocm import Runtime, virtual_runtime

from rocprofpy.analysis._reporting import build_report
from rocprofpy.views._json import report_json

pytestmark = pytest.mark.virtual_only

SYSTEM = Runtime("system", "gfx90a")


def run(folder, source, options, *flags, runtime=SYSTEM, arguments=()):
    """The run, and the rows of its own kernels by their bare names."""
    program = runtime.hip_program(Path(__file__).with_name("programs") / source, *flags)
    result = Profiler(folder, f"virtual:{runtime.arch}").run(options, program, *arguments)
    rows = json.loads(report_json(build_report(result.profile())))["groups"]
    return result, {row["kernel_name"].partition("(")[0]: row for row in rows if row["origin"] == "user"}


def ids(rows):
    return {name: [finding["id"] for finding in row["findings"]] for name, row in rows.items()}


def test_the_zoo(tmp_path):
    _, rows = run(tmp_path, "zoo.hip", "--preset instructions memory lds")
    assert ids(rows) == {
        "clean": [],
        "clean_wide": [],
        "one_field": ["coalescing"],
        "every_other": ["coalescing"],
        "one_counter": ["atomics"],
        "half_waves": ["small-workgroup"],
        "uneven_loop": ["divergence"],
        "stray_double": ["fp64"],
        "private_array": ["scratch"],
    }
    first = {name: row["findings"][0] for name, row in rows.items() if row["findings"]}
    assert "4 of every 16 bytes" in first["one_field"]["evidence"]
    assert "4 of every 8 bytes" in first["every_other"]["evidence"]
    assert first["one_field"]["speedup"] == pytest.approx(5 / 2)
    assert "indexed at run time" in first["private_array"]["evidence"]
    assert "register" not in first["private_array"]["advice"]


@pytest.mark.parametrize("architecture", ["gfx90a", "gfx942"])
def test_sound_kernels_get_no_finding_and_each_faulty_one_its_own(tmp_path, architecture):
    _, rows = run(tmp_path, "more_kernels.hip", "--preset verdict", runtime=virtual_runtime(architecture))
    assert len(rows) == 21
    for name, found in ids(rows).items():
        assert len(found) == (not name.startswith("sound")), (name, found)
        assert all(name.startswith(own.replace("-", "_")) for own in found), (name, found)
    limits = {name: row["verdict"]["limit"] for name, row in rows.items()}
    assert None not in limits.values()
    assert [limits[name] for name in ("sound_matrix", "sound_doubles", "small_grid")] == [
        "matrix",
        "memory",
        "too-little-work",
    ]


@pytest.mark.slow
def test_the_solver_from_slow_to_fast(tmp_path):
    slow, rows = run(tmp_path, "solver.hip", "--preset verdict --pmc SQ_INSTS_SMEM")
    assert list(rows)[:2] == ["multiply", "damp"]
    assert [rows[name]["floor_ns"] for name in ("multiply", "damp")] == pytest.approx([19_300, 4200], rel=0.1)
    assert ids(rows) == {
        "multiply": ["small-grid", "coalescing"],
        "damp": [],
        "square_sum": [],
        "rescale": [],
    }
    assert rows["damp"]["verdict"]["limit"] == "valu"
    assert "vector instructions for each load" in slow.stderr
    report = slow.stderr[slow.stderr.index(" dispatches of ") : slow.stderr.index("rocprofpy: Wrote")]
    assert len(report.splitlines()) <= 30
    assert ("SQ_INSTS_SMEM" in report, "SQ_INSTS_VALU" in report) == (True, False)
    assert (
        "SQ_INSTS_VALU" in Profiler(tmp_path, "virtual").command("report", slow.folder, "--counters").stdout
    )

    (tmp_path / "mended").mkdir()
    _, rows = run(
        tmp_path / "mended", "solver.hip", "--preset verdict", "-DFIX_ROWS", "-DFIX_POW", "-DFIX_HOST"
    )
    assert not any(ids(rows).values())


@pytest.mark.parametrize("architecture", ["gfx90a", "gfx942"])
def test_a_packed_multiply_add_is_four_operations(tmp_path, architecture):
    """The argument makes the host write to the GPU's memory, which it can on an Instinct."""
    _, rows = run(
        tmp_path, "rates.hip", "--preset roofline", runtime=virtual_runtime(architecture), arguments=["touch"]
    )
    assert [row["figures"]["flops_per_byte"] for row in rows.values()] == [64, 64]
    assert {row["packed_operations"] for row in rows.values()} == {"counted"}
