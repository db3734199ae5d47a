"""Counting with AMD's own aqlprofile."""

import json
import os
import subprocess
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from support.golden import as_bytes, golden, named_events, v1_samples
from support.reference import needs_reference
from support.rocm import Runtime, virtual_runtime

from rocprofpy.hsa.pyhsa._messages import group_addresses_t
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._programs import Counter
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._planning import plan_passes
from rocprofpy.run._machine import open_machine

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


@contextmanager
def radeon(version):
    """AMD's library, on a runtime that is told of an RX 7900 XTX's shape. Nothing is run on that GPU."""
    rocr = Path(Runtime("system", "gfx90a").library("hsa-runtime64"))
    with open_machine("virtual", os.environ, print) as machine:
        shape = {"array_count": 12, "simd_arrays_per_engine": 2, "cu_per_simd_array": 8, "simd_per_cu": 2}
        shape["device_id"] = 0  # or ROCr would know the card by that
        shape |= {"simd_count": 192, "wave_front_size": 32, "gfx_target_version": version}
        gpu = replace(machine.gpus[0], properties=machine.gpus[0].properties | shape)
        (gpu.folder / "properties").write_text("".join(f"{key} {n}\n" for key, n in gpu.properties.items()))
        with closing(Builders(machine.environment, pytest.fail)) as builders:
            yield gpu, builders.for_gpu(gpu, rocr, reads_apart=False)


@pytest.mark.rocm7
@needs_reference
def test_a_radeons_packets_and_samples_are_the_golden_ones():
    cases = [case for case in golden("gfx1100")["cases"] if case["v1"] and not case.get("agent")]
    assert len(cases) >= 4
    with radeon(110000) as (_, builder):
        for case in cases:
            events = named_events("gfx1100", case["events"])
            program = builder.program(events, int(case["output_address"], 16))
            start, read, stop = (as_bytes(case["dwords"][name]) for name in ("start", "read", "stop"))
            assert (program.start, program.stop) == (start, read + stop), case["name"]
            assert builder.samples(events) == v1_samples("gfx1100", case)


@pytest.mark.rocm7
@pytest.mark.parametrize(
    ("version", "architecture"), [(100300, "gfx1030"), (110000, "gfx1100"), (120001, "gfx1201")]
)
def test_every_counter_of_a_radeon_can_be_set_up(version, architecture):
    catalogue = load_catalogue(architecture)
    with radeon(version) as (gpu, builder):
        for planned in plan_passes(catalogue, [list(catalogue)]).passes:
            counters = [Counter(slot.block, slot.event) for slot in planned.slots]
            sets = BufferSets(0, builder, gpu, counters, device_wide=False)
            assert sets.build(group_addresses_t(0, 0x2A00_0000_0000, 0x2B00_0000_0000))
            positions = [position for layout in sets.layouts for position in layout.positions]
            assert len(set(positions)) == len(positions) >= len(counters)
            assert 8 * max(positions) < sets.sizes.output_bytes
