"""Which tests a run holds. What cannot run is left out with its reason, and in CI a skip is a failure."""

import os
import zlib
from collections import defaultdict
from pathlib import Path

import pytest

from support.reference import REFERENCE
from support.rocm import ROOT, hip_version

TESTS = ROOT / "tests"
MARKERS = {
    "virtual_only": "is about the virtual GPU, or breaks things on purpose",
    "rocm7": "needs ROCm 7, or AMD's aqlprofile or ROCTx",
    "before_rocm7": "needs ROCm 5 or 6, or tools that ROCm 7's root lacks",
    "libraries": "needs AMD's large libraries, CuPy, JAX or llama.cpp",
    "slow": "takes many seconds, for a sanitizer, a compiler or a time limit of the probe's",
    "wheel": "needs the manylinux wheel, other Pythons and a package index",
    "rocr_with_register": "needs a ROCr 7 that was built with rocprofiler-register",
    "needs_reference": "reads other people's files, in ../shared/reference",
    "every_variant": "is about how runtimes or GPUs differ, so it runs on each even without --thorough",
}
# The fixtures that repeat a test on ROCm 5 and 6, or on two GPUs.
VARIANTS = ("runtime", "gpu", "gpu_on_each_rocm")


def pytest_addoption(parser):
    parser.addoption(
        "--hardware",
        metavar="ARCH",
        help="run the end-to-end tests on this machine's GPU, whose architecture is ARCH (such as gfx942)",
    )
    parser.addoption(
        "--rocm7",
        action="store_true",
        help="hipcc is ROCm 7's: run the tests that depend on the runtime, and those that need ROCm 7",
    )
    parser.addoption(
        "--libraries",
        action="store_true",
        help="with --rocm7: run tests/libraries alone, and all of it",
    )
    parser.addoption(
        "--thorough", action="store_true", help="repeat each test on every runtime and GPU that it takes"
    )
    parser.addoption("--slow", action="store_true", help="run the slow tests, alone")
    parser.addoption("--wheel", action="store_true", help="run the tests of the wheel in dist/, alone")
    parser.addoption(
        "--rocr-with-register",
        metavar="PREFIX",
        type=Path,
        help="also run the tests that need a ROCr 7 built with rocprofiler-register, which is in PREFIX",
    )


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if config.getoption("--rocm7") and hip_version() < (7, 0):
        raise pytest.UsageError("--rocm7 needs ROCm 7's hipcc. `scripts/test --rocm7` installs it.")
    if config.getoption("--libraries") and not config.getoption("--rocm7"):
        raise pytest.UsageError("--libraries goes with --rocm7.")


def markers_left_out(config):
    """Each marker whose tests this run leaves out, with the reason."""
    reasons = {}
    if config.getoption("--hardware"):
        reasons["virtual_only"] = "--hardware was given"
    if config.getoption("--rocm7"):
        reasons["before_rocm7"] = "--rocm7 was given"
    else:
        reasons["rocm7"] = "--rocm7 chooses them"
    if not config.getoption("--libraries"):
        reasons["libraries"] = "--rocm7 --libraries chooses them"
    if not any(map(config.getoption, ("--slow", "--rocm7", "--hardware", "--wheel"))):
        reasons["slow"] = "--slow chooses them"
    if not config.getoption("--wheel"):
        reasons["wheel"] = "--wheel chooses them"
    if not config.getoption("--rocr-with-register"):
        reasons["rocr_with_register"] = "--rocr-with-register chooses them"
    if not REFERENCE.is_dir():
        reasons["needs_reference"] = "../shared/reference is absent"
    return reasons


def is_in_the_suite(item, config):
    """Whether the flags ask for this test. Paths on the command line overrule them."""
    if config.args_source != pytest.Config.ArgsSource.TESTPATHS:
        return True
    if config.getoption("--wheel"):
        return item.get_closest_marker("wheel")
    if config.getoption("--slow"):
        return item.get_closest_marker("slow")
    if config.getoption("--libraries"):
        return item.path.parent == TESTS / "libraries"
    return not config.getoption("--rocm7") or (
        item.path.parent in (TESTS / "end_to_end", TESTS / "api")
        or not {"runtime", "gpu_on_each_rocm"}.isdisjoint(item.fixturenames)
        or item.get_closest_marker("rocm7")
    )


def takes_turns(config):
    """Whether each test runs on one of its variants, which keeps the suites within their time."""
    wants_all = config.getoption("--thorough") or config.getoption("--hardware")
    return config.args_source == pytest.Config.ArgsSource.TESTPATHS and not wants_all


def spare_variants(items):
    """All but one of each test's. Its name and its case's place decide which, so every run is the same."""
    cases = defaultdict(lambda: defaultdict(list))
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if not parameters.keys().isdisjoint(VARIANTS) and not item.get_closest_marker("every_variant"):
            case = repr([value for name, value in parameters.items() if name not in VARIANTS])
            cases[item.nodeid.partition("[")[0]][case].append(item)
    spare = set()
    for name, own in cases.items():
        for turn, variants in enumerate(own.values(), start=zlib.crc32(name.encode())):
            spare |= set(variants) - {variants[turn % len(variants)]}
    return spare


def pytest_collection_modifyitems(config, items):
    left_out = markers_left_out(config)
    chosen, others = [], []
    for item in items:
        if item.path.is_relative_to(TESTS / "vgpu"):
            item.add_marker("virtual_only")
        can_run = not any(marker.name in left_out for marker in item.iter_markers())
        (chosen if can_run and is_in_the_suite(item, config) else others).append(item)
    spare = spare_variants(chosen) if takes_turns(config) else set()
    config.hook.pytest_deselected(items=[*others, *spare])
    items[:] = [item for item in chosen if item not in spare]


def pytest_terminal_summary(terminalreporter, config):
    for marker, reason in markers_left_out(config).items():
        terminalreporter.write_line(f"Left out: tests marked {marker}, as {reason}.")
    if takes_turns(config):
        terminalreporter.write_line(
            "Left out: most tests' repeats on other runtimes and GPUs, as --thorough adds them."
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_a_skip_in_ci((yield))


def fail_a_skip_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI. {report.longrepr[-1]}"
    return report
