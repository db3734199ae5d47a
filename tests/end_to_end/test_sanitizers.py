"""The probe under AddressSanitizer and ThreadSanitizer. A report makes the program fail."""

import subprocess

import pytest
from support.probe import build_probe
from support.profiler import preloading

pytestmark = pytest.mark.virtual_only
OPTIONS = "--pmc SQ_WAVES --sys-trace --kernel-exclude-regex nothing"
SETTINGS = {
    "address": {"ASAN_OPTIONS": "detect_leaks=0:protect_shadow_gap=0:alloc_dealloc_mismatch=0"},
    # ROCr and the virtual GPU order their own accesses with atomics that the sanitizer cannot see.
    "thread": {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1:detect_deadlocks=0:report_thread_leaks=0"},
}


MISTAKES = {
    "address": ("map.c", "calloc(larger.capacity,", "calloc(larger.capacity / 2,"),
    "thread": (
        "waits.c",
        "in_flight, __ATOMIC_RELAXED)) continue;",
        "in_flight, 0)) continue; else gpu->progress++;",
    ),
}


def sanitize(kind, folder, *edits):
    """The probe, and the words that run a program under its sanitizer."""
    probe = build_probe(folder, ["-g", f"-fsanitize={kind}"], edits)
    library = subprocess.check_output(["cc", f"-print-file-name=lib{kind[0]}san.so"], text=True).strip()
    return probe, ["setarch", "--addr-no-randomize", *preloading(library, **SETTINGS[kind])]


@pytest.fixture(scope="module", params=list(SETTINGS))
def sanitized(request, tmp_path_factory):
    return sanitize(request.param, tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_planted_mistake_is_reported(profiler, system_runtime, kind):
    probe, prefix = sanitize(kind, profiler.folder, MISTAKES[kind])
    profiler.use_probe(probe)
    program = [system_runtime.hsa_program("hsa_schedules.c"), system_runtime.code_object("kernels.hip")]
    ended = profiler.command(*profiler.arguments(OPTIONS, [*prefix, *program, "stress", 1])[1])
    assert ended.status != 0
    assert f"{kind.title()}Sanitizer" in ended.stderr


def test_the_probe_is_clean(profiler, hsa, runtime, sanitized):
    probe, prefix = sanitized
    profiler.use_probe(probe)
    objects = [runtime.code_object("named_kernel.hip", f"-DNAME={name}") for name in ("even", "odd")]
    for scenario, dispatches in [
        (("schedules", "stress", 1), 1200),
        (("schedules", "reloading", *objects), 2040),
        (("schedules", "destroyed_with_work"), 3),
        (("lifetimes", "restarts"), 6),
    ]:
        result = profiler.run(OPTIONS, *prefix, *hsa(*scenario))
        assert "Sanitizer" not in result.stderr
        assert len(result.kernels()) == dispatches
    result = profiler.run("--device-pmc SQ_WAVES --interval 1ms", *prefix, *hsa("schedules", "eight_threads"))
    assert "Sanitizer" not in result.stderr
    assert result.profile().device_totals["SQ_WAVES"].item() == 300 * 36
