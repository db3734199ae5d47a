import json
import sqlite3
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.rocm import ROOT, require

pytestmark = pytest.mark.rocm7
EXAMPLES = ROOT / "examples/python"
PROGRAMS = Path(__file__).with_name("programs")
LABELLED = [f"double<block={block},num_warps={warps},num_stages=2>" for block, warps in [(256, 1), (512, 4)]]


@pytest.mark.usefixtures("_each_gpu")
def test_the_matmul_example(count):
    require(find_spec("triton"), "Triton")
    result = count(sys.executable, ROOT / "examples/python/triton_matmul.py")
    assert result.stdout == "matmul: all 65536 results are correct\n"
    assert {row["Kernel_Name"] for row in result.kernels("counter_collection")} == {"matmul"}
    assert result.counter() == [4 * 4 * 4]  # tiles down, tiles across, and num_warps


ON_EVERY_GPU = ["matmul-f16", "matmul-bf16", "matmul-i8", "softmax", "attention"]
WITH_FP8 = ["matmul-e4m3", "matmul-e5m2", "rounding"]
SCALED = ["scaled-e2m1", "scaled-e4m3", "scaled-e5m2"]


@pytest.mark.virtual_only
@pytest.mark.parametrize(
    ("arch", "kernels"),
    [
        ("gfx950", ["matmul-bf16", "rounding", "scaled-e4m3"]),
        ("gfx1201", ["matmul-e4m3", "softmax"]),
        *(
            pytest.param(arch, ON_EVERY_GPU + WITH_FP8 + SCALED, marks=pytest.mark.libraries)
            for arch in ("gfx950", "gfx1100", "gfx1201")
        ),
    ],
)
def test_the_usual_kernels_on_the_newer_gpus(count, profiler, arch, kernels):
    profiler.device = f"virtual:{arch}"
    result = count(sys.executable, ROOT / "tests/libraries/programs/triton_kernels.py", *kernels)
    assert result.stdout == "".join(f"{name}: correct\n" for name in kernels)


@pytest.fixture
def environment(tmp_path):
    require(find_spec("triton"), "Triton")
    return {"TRITON_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(EXAMPLES)}


@pytest.mark.virtual_only
def test_the_tuning_example_goes_from_slow_to_fast(profiler, environment, tmp_path):
    ended = profiler.command("emulate", "--", sys.executable, EXAMPLES / "triton_tuning.py", env=environment)
    assert ended.status == 0, ended.stderr
    assert "Grid too small in #1 naive" in ended.stdout
    assert "3 configurations, ranked by floor" in ended.stdout
    assert "Better: kernel floor" in ended.stdout
    assert "tuning: matmul<tile=32,num_warps=4,num_stages=2>" in ended.stdout
    assert "tile=32, num_warps=4" in (tmp_path / "tiles.svg").read_text()


def test_run_labels_autotuned_kernels_in_every_report_and_file(profiler, environment, cli):
    options = f"--pmc SQ_WAVES --kernel-include-regex {LABELLED[0]} --kernel-trace -f csv json rocpd html"
    result = profiler.run(options, sys.executable, PROGRAMS / "triton_autotuned.py", env=environment)
    assert [row["Kernel_Name"] for row in result.kernels()] == [*LABELLED, LABELLED[0]]
    assert result.counter() == [4, 8, 4]
    with closing(sqlite3.connect(result.folder / "out_results.db")) as database:
        assert {name for [name] in database.execute("SELECT name FROM kernels")} >= set(LABELLED)
    for source in "out_capture", "out_results.json", "out_results.db", "out_kernel_trace.csv":
        groups = json.loads(cli("report", result.folder / source, "--json").stdout)["groups"]
        assert {group["kernel_name"] for group in groups} >= set(LABELLED)
    cli("check", result.folder / "out_capture", "--save-baseline", "baseline.json")
    page = (result.folder / "out_results.html").read_text().replace("&lt;", "<").replace("&gt;", ">")
    for text in result.stderr, page, Path("baseline.json").read_text():
        assert all(name in text for name in LABELLED)
