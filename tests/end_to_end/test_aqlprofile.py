"""Counting with AMD's own aqlprofile."""

import json
import subprocess

import pytest
from support.rocm import virtual_runtime

COUNTERS = "--pmc SQ_WAVES SQ_INSTS_VALU TA_FLAT_WAVEFRONTS TCP_TOTAL_ACCESSES TCC_HIT TCC_MISS SPI_CSN_WAVE"


def builders(result):
    return {json.loads(path.read_text())["builder"] for path in result.folder.rglob("samples-*.json")}


def samples(result):
    batches = result.profile().batches()
    return {one.counter.name: one.values.tolist() for batch in batches for one in batch.counts.samples}


def compare_builders(profiler, program):
    theirs, ours = (
        profiler.run(COUNTERS, *program, env=choice) for choice in ({}, {"ROCPROFPY_AQLPROFILE": "none"})
    )
    assert (builders(theirs), builders(ours)) == ({"aqlprofile"}, {"rocprofpy"})
    assert theirs.counter() == [3, 500]
    assert samples(theirs) == samples(ours)


@pytest.mark.rocm7
@pytest.mark.virtual_only
def test_every_sample_equals_that_of_our_own_packets(profiler, hsa):
    compare_builders(profiler, hsa("dispatches", "sequence", "count_items:3", "count_items:500"))


@pytest.mark.rocm7
@pytest.mark.virtual_only
def test_the_same_on_eight_xccs(profiler):
    runtime = virtual_runtime("gfx942")
    profiler.device = "virtual:gfx942"
    program = [runtime.hsa_program("hsa_dispatches.c"), runtime.code_object("kernels.hip"), "sequence"]
    compare_builders(profiler, [*program, "count_items:3", "count_items:500"])


@pytest.mark.rocm7
def test_a_hip_program_in_several_passes(profiler, hip):
    options = "--pmc SQ_WAVES TA_FLAT_WAVEFRONTS TA_FLAT_READ_WAVEFRONTS TA_FLAT_ATOMIC_WAVEFRONTS"
    result = profiler.run(options, *hip("graph"))
    assert builders(result) == {"aqlprofile"}
    assert result.counter() == result.counter("TA_FLAT_ATOMIC_WAVEFRONTS") == [1, 2, 3, 4, 5] * 3


@pytest.mark.virtual_only
def test_a_library_that_does_not_work_is_named_and_done_without(profiler, hsa):
    library = profiler.folder / "libhsa-amd-aqlprofile64.so"
    source = "void abort(void); __attribute__((constructor)) void start(void) { abort(); }"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=source, text=True, check=True)
    program = hsa("dispatches", "sequence", "empty:3")
    result = profiler.run("--pmc SQ_WAVES", *program, env={"ROCPROFPY_AQLPROFILE": str(library)})
    assert f"{library} stopped" in result.stderr
    assert (builders(result), result.counter()) == ({"rocprofpy"}, [3])
