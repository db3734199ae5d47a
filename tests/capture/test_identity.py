"""Which kernel, process and range a dispatch is of, in programs that do not repeat themselves."""

import shutil

import polars as pl
import pytest

import rocprofpy
from rocprofpy.results._ranges import ranges_in

pytestmark = pytest.mark.virtual_only
ACCESSES, WRITES = "SQ_INSTS_VMEM", "SQ_INSTS_VMEM_WR"
TWO_PASSES = f"--pmc {ACCESSES} --pmc {WRITES}"


def by_pass(first, later):
    return ["sh", "-c", f"if test -e ran; then {later}; else touch ran; {first}; fi"]


def counts(profile, *keys):
    """Without the kernels that HIP launches by itself."""
    table = profile.dispatches.join(profile.counters, ["process_key", "dispatch_id"], maintain_order="left")
    ours = ~pl.col("kernel_name").cast(pl.String).str.starts_with("__amd")
    return table.filter(ours).select(*keys, ACCESSES, WRITES).rows()


def test_passes_join_only_the_same_code_and_the_same_work(profiler, steps):
    runs = (
        f"{steps} light:3 heavy:1 launch:1 rounds:20 launch:1",
        f"{steps} light:1 heavy:2 launch:1 rounds:90 launch:1",
    )
    result = profiler.run(TWO_PASSES, *by_pass(*runs))
    profile = result.profile()
    assert counts(profile) == [(1, 1), (1, None), (1, None), (100, 100), (10, 10), (20, None), (None, 100)]
    light, *_, heavy, store, _, extra = (row[:2] for row in counts(profile, "kernel_id", "kernel_code"))
    assert extra == heavy
    assert len({*light, *heavy, *store}) == 6
    assert "pass 2 lacks 2 dispatches" in result.stderr
    assert "in pass 2, 1 dispatch of process" in result.stderr
    assert set(profile.dispatches["wave_size"]) == {64}


@pytest.mark.parametrize(
    ("launcher", "variable"),
    [
        ("mpirun.openmpi --allow-run-as-root --oversubscribe", "OMPI_COMM_WORLD_RANK"),
        ("mpirun.mpich", "PMI_RANK"),
    ],
)
def test_ranks_behind_a_wrapper_keep_their_counters_whichever_starts_first(
    profiler, steps, launcher, variable
):
    assert shutil.which(launcher.split()[0]), "scripts/setup.sh installs Open MPI and MPICH"
    wrapper = f"""
        first=$(test -e done1 && echo 1 || echo 0)
        test ${variable} = $first || until test -e turn$first; do sleep 0.05; done
        ROUNDS=$((10 + 990 * {variable})) {steps} launch:1
        test ${variable} = $first && touch turn$first || touch done${variable}
    """
    result = profiler.run(TWO_PASSES, *launcher.split(), "-n", "2", "sh", "-c", wrapper)
    profile = rocprofpy.load(result.folder)
    ranks = {process.key: (process.rank, process.job_size) for process in profile.processes}
    assert [(ranks[key], *values) for key, *values in counts(profile, "process_key")] == [
        ((0, 2), 10, 10),
        ((1, 2), 1000, 1000),
    ]
    assert profile.warnings == []


def test_workers_without_ranks_are_told_apart_by_their_work(profiler, steps):
    small, large = (f"ROUNDS={rounds} {steps} launch:1" for rounds in (10, 1000))
    result = profiler.run(TWO_PASSES, *by_pass(f"{small}; {large}", f"{large}; {small}"))
    assert counts(result.profile()) == [(10, 10), (1000, 1000)]


def test_a_kernel_is_in_every_range_that_was_open_at_its_launch(profiler, steps):
    name = "std::vector<std::vector<int> > solve()"
    script = [
        *(f"push:{name}", "launch:1", "pop"),
        *("push:aten::relu, seq = 7, op_id = 8", "launch:1", "pop"),
        *("push:epoch", "start:step", "launch:1", "thread", "push:inner", "launch:1", "pop"),
        *("start:next", "stop:step", "launch:1", "stop:next", "launch:1"),
        *("nest:40", "push:middle", "nest:200", "launch:1"),
    ]
    dispatches = profiler.run("--marker-trace --kernel-trace", steps, *script).profile().dispatches
    assert [ranges_in(stack) for stack in dispatches["range_stack"].tail(8)] == [
        [name],
        ["aten::relu"],
        ["epoch", "step"],
        ["step"],
        ["epoch", "step", "inner"],
        ["epoch", "next"],
        ["epoch"],
        ["epoch", *["level"] * 31, "middle", "level"],
    ]
