"""The virtual GPU has to be as unforgiving as hardware. Each case breaks the probe, and sees it noticed."""

import os

import pytest
from support.probe import build_probe
from support.profiler import overlapping

pytestmark = [pytest.mark.virtual_only, pytest.mark.slow]
FAULTED = os.EX_SOFTWARE


@pytest.fixture
def runtime(system_runtime):
    return system_runtime


@pytest.fixture
def broken(profiler):
    def break_probe(*edits):
        profiler.use_probe(build_probe(profiler.folder, edits=edits))
        return profiler

    return break_probe


def test_buffers_that_are_not_mapped_to_the_gpu(broken, hsa):
    profiler = broken(("buffers.c", "hsa.hsa_amd_agents_allow_access(1, &gpu->agent, NULL, memory)", "0"))
    result = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "sequence", "empty:1"), status=FAULTED)
    assert "not mapped" in result.stderr


@pytest.mark.rocm7
def test_commands_that_are_not_executable(broken, hsa):
    """Earlier runtimes make all memory executable, whatever they are asked for."""
    profiler = broken(("buffers.c", "HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG", "0"))
    result = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "sequence", "empty:1"), status=FAULTED)
    assert "not executable" in result.stderr


def test_reading_counters_without_the_barrier_bit(broken, hsa):
    profiler = broken(
        ("rewrite.c", "packets.stop, BARRIER_BIT | SYSTEM_RELEASE", "packets.stop, SYSTEM_RELEASE")
    )
    [waves] = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "sequence", "empty:100000")).counter()
    assert waves < 100000


def test_counting_without_serializing(broken, hsa):
    profiler = broken(
        ("serializer.c", "if (!probe.settings.config.serialize)", "if (true)"),
        ("launches.c", "? OVERLAPPED", "? 0"),
    )
    result = profiler.run("--pmc SQ_WAVES --kernel-trace", *hsa("dispatches", "four_queues", 4, 100_000_000))
    assert overlapping(result.intervals()) == 3
    assert len(result.counter()) == 4
    assert result.counter() != [1, 2, 3, 4]
