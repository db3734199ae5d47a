"""Kernel replay. Each case of programs/replay.hip checks its own results, and names its kernels."""

import re
import sys

import polars as pl
import pytest
from support.rocm import conda_runtime, hip_version, virtual_runtime

pytestmark = pytest.mark.virtual_only
# A block of TA holds two counters, so these need three passes.
NAMES = [f"TA_{name}_WAVEFRONTS_sum" for name in ("FLAT", "FLAT_READ", "FLAT_WRITE", "FLAT_ATOMIC", "TOTAL")]
COUNTERS = f"--pmc SQ_WAVES {' '.join(NAMES)}"
REPLAY = f"{COUNTERS} --replay-mode kernel"

SAFE = [
    *("device_memory", "pointers_in_memory", "scattered", "end_pointer", "unaligned_pointers", "variables"),
    *("graph", "stream_ordered", "changing_places", "silent_printf", "filled", "varied"),
]
CONCURRENT = ["streams", "copies_meanwhile", "copies_between_naps", "stores_after_launch"]
# Each with words of the reason. The last two open all memory to a second GPU.
UNSAFE = {
    **dict.fromkeys(("pinned_memory", "pinned_behind_pointers", "pinned_in_a_variable"), "host memory"),
    **dict.fromkeys(("pinned_unaligned", "registered_memory"), "host memory"),
    **dict.fromkeys(("managed_memory", "managed_variable"), "host memory"),
    "fine_grained": "fine-grained",
    "printing": "printf",
    "cooperative": "cooperative",
    "collective": "collectives",
    "large": "replay budget",
    **dict.fromkeys(("distance_to_device", "distance_to_host"), "none of their pointers lead to"),
    "biased_pointer": "no known allocation",
    "stores_meanwhile": "the host was writing",
    "exported": "another process",
    **dict.fromkeys(("peer_memory", "open_to_a_peer"), "another GPU"),
}


def safe_cases(runtime):
    return [*SAFE, "virtual_memory"] if runtime.prefix or hip_version() >= (6, 0) else SAFE


def reasons(profile, case):
    """Why the case's kernels ran once."""
    found = (re.search(rf"as they ([^:]*):.*[<_]{case}\b", warning) for warning in profile.warnings)
    return [own[1] for own in found if own]


def counts(profile, cases):
    is_of_a_case = pl.col("kernel_name").cast(pl.String).str.contains(rf"<({'|'.join(cases)})>")
    return profile.counters.filter(is_of_a_case).select("kernel_name", *profile.counter_names).rows()


def test_results_stay_and_values_are_those_of_running_again(profiler, runtime):
    program, safe = runtime.hip_program("replay.hip"), safe_cases(runtime)
    again = profiler.run(COUNTERS, program, *safe).profile()
    profiler.device = "virtual:gfx90a,gfx90a"
    cases = [*safe, *CONCURRENT, *UNSAFE]
    options = f"{REPLAY} --replay-budget 36MiB --memory-copy-trace"
    result = profiler.run(options, program, *cases, env={"HSA_FORCE_FINE_GRAIN_PCIE": "1"})
    profile = result.profile()

    printed = [f"{case} passed" for case in [*cases, "imported"]]
    assert sorted(result.stdout.splitlines()) == sorted([*printed, "said once"])
    assert "Pass 1" not in result.stderr
    assert not profile.partial
    assert {case: found for case in safe if (found := reasons(profile, case))} == {}
    assert UNSAFE["stores_meanwhile"] not in " ".join(reasons(profile, "copies_between_naps"))
    assert counts(profile, safe) == counts(again, safe)
    assert all(None not in row for row in counts(profile, safe))
    # HIP's own copy and fill kernels too, until a large copy goes straight into the program's memory.
    before_that = ["<varied>" in name for name in profile.counters["kernel_name"]].index(True)
    assert profile.counters.head(before_that).select(NAMES).null_count().row(0) == (0,) * len(NAMES)
    for case, words in (UNSAFE | {"imported": "another process"}).items():
        [reason] = reasons(profile, case)
        assert words in reason, case
    assert "add<large> (4 launches). They need at least --replay-budget 40MiB." in result.stderr
    rotated = [row[1:] for row in counts(profile, ["large"])]
    assert all(None in row for row in rotated)
    merged = tuple(max(value or 0 for value in column) for column in zip(*rotated, strict=True))
    assert merged == counts(again, ["device_memory"])[0][1:]


@pytest.mark.parametrize(
    "arch", [pytest.param("gfx942", marks=pytest.mark.slow), pytest.param("gfx1201", marks=pytest.mark.rocm7)]
)
def test_other_gpus_with_their_own_code_and_arguments_in_device_memory(profiler, arch):
    profiler.device = f"virtual:{arch}"
    safe, unsafe = ["variables", "graph", "pointers_in_memory"], ["managed_variable", "pinned_in_a_variable"]
    program = virtual_runtime(arch).hip_program("replay.hip")
    profile = profiler.run("--preset full --replay-mode kernel", program, *safe, *unsafe).profile()
    assert [case for case in safe + unsafe if reasons(profile, case)] == unsafe


@pytest.mark.slow
@pytest.mark.before_rocm7
def test_kernels_that_wait_through_device_memory_finish(profiler):
    cases = ["waits_for_a_kernel", "waits_for_a_copy"]
    profile = profiler.run(REPLAY, conda_runtime("gfx90a").hip_program("replay.hip"), *cases).profile()
    assert all("seemed to wait" in reasons(profile, case)[0] for case in cases)


@pytest.mark.before_rocm7
def test_diff_and_check_take_replayed_and_rotated_kernels_as_any_others(profiler, system_runtime, cli):
    program = [system_runtime.hip_program("replay.hip"), "replayed", "rotated", "uneven", "single"]
    options = "--preset verdict --kernel-include-regex stride"
    again = profiler.run(options, *program).folder
    replayed, slower = (
        profiler.run(f"{options} --replay-mode kernel", *program, env={"STEPS": steps}).folder
        for steps in "48"
    )
    for pair in (again, replayed), (replayed, again):
        shown = cli("diff", *pair).stdout
        assert shown.startswith("The same")
        assert not re.search("Better|Worse|changed$", shown, re.M)
    cli("check", replayed, "--baseline", replayed)
    cli("check", again, "--baseline", replayed)
    for baseline, status in (replayed, 1), (again, 2):
        said = cli("check", slower, "--baseline", baseline, status=status).stdout
        breaches = said.split("Breaches")[1].split("Could not be checked")[0]
        assert sorted(re.findall(r"stride<(\w+)>", breaches)) == ["rotated", "uneven"]
    # One launch cannot take every group, and what it lacks is not passed in silence.
    said = cli("check", replayed, "--baseline", again, status=2).stdout
    assert "Breaches" not in said
    assert re.findall(r"stride<(\w+)>", said.split("Could not be checked")[1]) == ["single"]


@pytest.mark.parametrize(
    "rank",
    [
        {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"},
        {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"},
        {"RANK": "1", "WORLD_SIZE": "2"},
    ],
    ids=["mpi", "slurm", "torchrun"],
)
@pytest.mark.before_rocm7
def test_one_rank_of_a_job_gets_every_pass(profiler, system_runtime, rank):
    program = [system_runtime.hip_program("replay.hip"), "device_memory"]
    folder = profiler.run(REPLAY, *program, env=rank).folder
    table = pl.read_csv(folder / "out-rank1_counter_collection.csv").filter(
        pl.col("Kernel_Name").str.contains("add")
    )
    assert table["Counter_Value"].to_list() == [4, 8, 4, 4, 0, 8]


@pytest.mark.before_rocm7
def test_a_long_or_refused_run_of_several_passes_mentions_kernel_replay(profiler):
    advice = "With --replay-mode kernel, the program runs once"
    assert advice not in profiler.run(COUNTERS, "true").stderr
    rank = {"RANK": "1", "WORLD_SIZE": "2"}
    assert "Add --replay-mode kernel" in profiler.run(COUNTERS, "true", env=rank, status=2).stderr
    impatient = "import rocprofpy.run._passes as own; own._SECONDS_WORTH_SAVING = 0"
    profiler.entry = [sys.executable, "-c", f"{impatient}; import rocprofpy.cli; rocprofpy.cli.main()"]
    assert profiler.run(COUNTERS, "true").stderr.count(advice) == 1
