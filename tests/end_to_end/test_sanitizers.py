"""The probe under AddressSanitizer and ThreadSanitizer. A report makes the program fail."""

import subprocess

import pytest
from support.probe import build_probe

pytestmark = [pytest.mark.virtual_only, pytest.mark.slow]
OPTIONS = "--pmc SQ_WAVES --sys-trace --kernel-exclude-regex nothing"
SETTINGS = {
    "address": "ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0:alloc_dealloc_mismatch=0",
    # ROCr and the virtual GPU order their own accesses with atomics that the sanitizer cannot see.
    "thread": "TSAN_OPTIONS=ignore_noninstrumented_modules=1:detect_deadlocks=0:report_thread_leaks=0",
}


REPORTS = {"address": "heap-buffer-overflow", "thread": "ThreadSanitizer: data race"}
MISTAKES = {
    "address": ("map.c", "calloc(larger.capacity,", "calloc(larger.capacity / 2,"),
    "thread": (
        "waits.c",
        "in_flight, __ATOMIC_RELAXED)) continue;",
        "in_flight, 0)) continue; else gpu->progress++;",
    ),
}


@pytest.fixture(scope="module", params=list(SETTINGS))
def sanitized(request, tmp_path_factory):
    kind = request.param
    return kind, build_probe(tmp_path_factory.mktemp(kind), ["-g", f"-fsanitize={kind}"])


def sanitize(profiler, kind, probe):
    """Returns the option that puts the sanitizer's library first in the program."""
    profiler.use_probe(probe)
    profiler.entry = ["env", SETTINGS[kind], "setarch", "--addr-no-randomize", *profiler.entry]
    library = subprocess.check_output(["cc", f"-print-file-name=lib{kind[0]}san.so"], text=True).strip()
    return f"--preload {library}"


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_planted_mistake_is_reported(profiler, system_runtime, kind):
    preload = sanitize(profiler, kind, build_probe(profiler.folder, [f"-fsanitize={kind}"], [MISTAKES[kind]]))
    program = [system_runtime.hsa_program("hsa_schedules.c"), system_runtime.code_object("kernels.hip")]
    ended = profiler.command(*profiler.arguments(f"{preload} {OPTIONS}", [*program, "stress", 1])[1])
    assert ended.status != 0
    assert REPORTS[kind] in ended.stderr


def test_a_program_that_is_built_with_asan_can_be_profiled(profiler, system_runtime):
    flag = "-fsanitize=address"
    program = [system_runtime.hsa_program("hsa_dispatches.c", flag, libraries=[flag])]
    program += [system_runtime.code_object("kernels.hip"), "sequence", "empty:3"]
    assert profiler.run(OPTIONS, *program, env={"ASAN_OPTIONS": "detect_leaks=0"}).counter() == [3]


def test_the_probe_is_clean(profiler, hsa, runtime, sanitized):
    preload = sanitize(profiler, *sanitized)
    objects = [runtime.code_object("named_kernel.hip", f"-DNAME={name}") for name in ("even", "odd")]
    for scenario, dispatches in [
        (("schedules", "stress", 1), 1200),
        (("schedules", "reloading", *objects), 2040),
        (("schedules", "destroyed_with_work"), 3),
        (("lifetimes", "restarts"), 6),
    ]:
        result = profiler.run(f"{preload} {OPTIONS}", *hsa(*scenario))
        assert "Sanitizer" not in result.stderr
        assert len(result.kernels()) == dispatches
    result = profiler.run(
        f"{preload} --device-pmc SQ_WAVES --interval 1ms", *hsa("schedules", "eight_threads")
    )
    assert "Sanitizer" not in result.stderr
    assert result.profile().device_totals["SQ_WAVES"].item() == 300 * 36
