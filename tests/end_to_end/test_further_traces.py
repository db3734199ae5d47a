"""Scratch memory, HIP's graphs and events, the driver's events, and the libraries above HIP."""

import shutil
import sys
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support.rocm import DEVICE_LIBRARIES, PROGRAMS, cached_build, conda_runtime, hip_version

LIBRARY = ["c++", "-fPIC", "-shared"]


def by_name(profile, kind):
    """The arguments of the last call of each name."""
    named = profile.arguments(kind).join(profile.events(kind)["correlation_id", "name"], "correlation_id")
    found = {}
    for function, name, value in named["name_right", "name", "value"].rows():
        found.setdefault(function, {})[name] = value
    return found


def test_graphs_events_and_scratch_memory(profiler, runtime):
    options = "--hip-graph-trace --hip-event-trace --scratch-memory-trace --kernel-trace"
    result = profiler.run(options, runtime.hip_program("hip_calls.hip"), "events", "graphs", "scratch")
    profile = result.profile()
    assert profile.events("hip_api").is_empty()
    launches = profile.events("hip_graph")["graph_exec_id", "kernel_dispatch_count", "stream_id"]
    assert launches.rows() == [(1, 3, 3), (1, 3, 3), (2, 2, 3), (2, 2, 3)]

    def kernels(start):
        return profile.dispatches.filter(pl.col("kernel_name").cast(pl.String).str.contains(start)).rows(
            named=True
        )

    [awaited], after = kernels("await"), kernels("store")[1]
    barriers = profile.events("hip_event").filter(event_handle=int(result.stdout, 16)).rows(named=True)
    record, wait = barriers[0], barriers[-1]
    assert (record["name"], record["queue_id"], record["stream_id"]) == (
        "HIP_EVENT_RECORD",
        awaited["queue_id"],
        1,
    )
    assert (wait["name"], wait["queue_id"], wait["stream_id"]) == ("HIP_EVENT_WAIT", after["queue_id"], 2)
    assert wait["source_queue_id"] == awaited["queue_id"]
    assert awaited["start_ns"] < record["end_ns"]
    assert awaited["start_ns"] < wait["end_ns"] < after["end_ns"]

    rows = result.rows("scratch_memory_trace")
    if runtime.name == "system" and hip_version() < (6, 0):
        assert not rows
        assert "does not report scratch memory" in result.stderr
        return
    spills = kernels("spill")
    assert {(row["Agent_Id"], row["Queue_Id"]) for row in rows} == {("Agent 1", str(spills[0]["queue_id"]))}
    allocations = [row for row in rows if row["Operation"] == "SCRATCH_MEMORY_ALLOC"]
    for allocation, kernel in zip(allocations[:2], spills[:2], strict=True):
        waves, rest = divmod(int(allocation["Allocation_Size"]), kernel["scratch_bytes"] * 64)
        assert waves > 0 == rest
        assert int(allocation["Start_Timestamp"]) < kernel["end_ns"]
    assert "SCRATCH_MEMORY_FREE" in [row["Operation"] for row in rows]


@pytest.mark.virtual_only
def test_the_drivers_events_are_paired_and_named(profiler, system_runtime):
    program = [
        system_runtime.hsa_program("hsa_dispatches.c"),
        system_runtime.code_object("kernels.hip"),
        "sequence",
    ]
    assert "this driver reports no events" in profiler.run("--kfd-trace", *program).stderr

    driver = cached_build(["cc", "-D_GNU_SOURCE", "-fPIC", "-shared"], PROGRAMS / "driver_events.c", ".so")
    events = profiler.run("--kfd-trace", *program, env={"LD_PRELOAD": str(driver)}).profile().events("kfd")
    name = pl.col("name").cast(pl.String).str.extract("^ROCPROFILER_(.*)")
    columns = name, "start_ns", "end_ns", "source_agent_id", "agent_id", "address", "bytes", "dropped_count"
    assert events.select(columns).rows() == [
        ("KFD_PAGE_FAULT_WRITE_FAULT_MIGRATED", 1000, 1600, None, 1, 0x7F0000001000, None, None),
        ("KFD_PAGE_MIGRATE_PAGEFAULT_GPU", 1100, 1500, 0, 1, 0x7F0000000000, 2 << 20, None),
        ("KFD_QUEUE_EVICT_USERPTR", 2000, 2900, None, 1, None, None, None),
        ("KFD_PAGE_MIGRATE_PREFETCH", 3000, None, 1, 0, 0x7F0000400000, 4096, None),
        ("KFD_EVENT_DROPPED_EVENTS", 4000, 4000, None, None, None, None, 12),
        *(
            ("KFD_EVENT_UNMAP_FROM_GPU_UNMAP_FROM_CPU", time, time, None, 1, 0x7F0000100000, 8192, None)
            for time in range(9000, 9150)
        ),
    ]
    queues = profiler.run("--kfd-queue-trace", *program, env={"LD_PRELOAD": str(driver)}).rows("kfd_trace")
    assert [row["Domain"] for row in queues] == ["KFD_QUEUE"]


@pytest.fixture(scope="module")
def stand_ins():
    return cached_build(LIBRARY, PROGRAMS / "library_stand_ins.cpp", ".so")


def test_calls_of_the_libraries_above_hip(profiler, stand_ins):
    program = cached_build(["c++", "-DCALLER"], PROGRAMS / "library_stand_ins.cpp", "", after=[stand_ins])
    result = profiler.run("--runtime-trace", program)
    assert result.stdout == "0\n0\n4\n-1 9\n64\n"
    profile = result.profile()
    assert profile.events("rccl_api")["name", "result", "bytes"].rows() == [
        ("ncclCommInitRank", 0, None),
        ("ncclAllReduce", 0, 2000),
        ("ncclAllGather", 4, None),
    ]
    calls = by_name(profile, "rccl_api")
    assert calls["ncclCommInitRank"].items() >= {"commId": "{...}", "rank": "3", "*comm": "0xc0"}.items()
    assert (
        calls["ncclAllReduce"].items()
        >= {"datatype": "ncclBfloat16", "op": "ncclMax", "stream": "0x50"}.items()
    )
    assert not [path for path in result.folder.rglob("*.bin") if b"a secret" in path.read_bytes()]
    assert profile.events("hipfile_api")["name", "result", "bytes"].rows() == [("hipFileRead", -1, 4096)]
    assert by_name(profile, "hipfile_api")["hipFileRead"]["file_offset"] == "-8"
    assert profile.events("rocshmem_api")["name", "bytes"].rows() == [("rocshmem_putmem_on_stream", 64)]
    assert [row["Domain"] for row in result.rows("rccl_api_trace")] == ["RCCL_API"] * 3
    assert not (result.folder / "out_ompt_trace.csv").exists()


def test_libraries_that_python_opens_work_as_they_do_untraced(profiler, stand_ins):
    """`other` is not known by its name. Its own call of a function of RCCL's still has to reach it."""
    script = """if True:
        import ctypes, sys
        assert not hasattr(ctypes.CDLL(None), "ncclGroupStart")
        other = ctypes.CDLL(sys.argv[1])
        assert not other.ncclAllReduce(0, 0, 0, 0, 0, 0, ctypes.c_void_p(0x50))
        rccl = ctypes.CDLL(sys.argv[2])
        assert rccl.ncclAllGather() == 4 and not hasattr(rccl, "ncclGroupEnd")
    """
    rccl = shutil.copy(stand_ins, profiler.folder / "librccl.so.1")
    result = profiler.run("--rccl-trace", sys.executable, "-c", script, stand_ins, rccl)
    assert [row["Function"] for row in result.rows("rccl_api_trace")] == ["ncclGroupStart", "ncclAllGather"]


@pytest.mark.before_rocm7
def test_openmp(profiler):
    program = cached_build(["clang-19", "-fopenmp"], PROGRAMS / "openmp.c", "")
    result = profiler.run("--ompt-trace", program)
    assert result.stdout == "145\n"
    events = result.profile().events("ompt")
    expected = {
        "omp_parallel": 1,
        "omp_implicit_task": 2,
        "omp_work": 4,
        "omp_mutex_acquired": 10,
        "omp_task_create": 1,
    }
    assert Counter(events["name"]).items() >= expected.items()
    [region], work = events.filter(name="omp_parallel").rows(named=True), events.filter(name="omp_work")
    assert work["thread_id"].n_unique() == 2
    assert region["start_ns"] < work["start_ns"].min() < work["end_ns"].max() < region["end_ns"]
    assert by_name(result.profile(), "ompt")["omp_mutex_acquired"]["kind"] == "critical"

    chosen = profiler.run("--ompt-trace task thread", program).rows("ompt_trace")
    assert {row["Function"].split("_")[1] for row in chosen} == {"task", "thread"}
    beside_another = profiler.run("--ompt-trace", program, env={"OMP_TOOL_LIBRARIES": "libother.so"})
    assert "has an OpenMP tool of its own" in beside_another.stderr
    assert not beside_another.rows("ompt_trace")


@pytest.mark.slow
@pytest.mark.before_rocm7
def test_an_offloaded_kernel_has_the_id_of_its_submission(profiler, system_runtime):
    arch = system_runtime.arch
    compiler = [
        "clang-19",
        "-O2",
        "-fopenmp",
        f"--offload-arch={arch}",
        f"--rocm-device-lib-path={DEVICE_LIBRARIES}",
    ]
    program = cached_build(compiler, PROGRAMS / "openmp_target.c", "")
    libraries = f"LD_LIBRARY_PATH=/usr/lib/llvm-19/lib:{conda_runtime(arch).prefix}/lib"
    result = profiler.run("--ompt-trace target --kernel-trace", "env", libraries, program)
    assert result.stdout == "510\n"
    events = result.profile().events("ompt")
    assert events["bytes"].drop_nulls().to_list()[:3] == [1024] * 3  # allocated, copied there and back
    submissions = events.filter(name="omp_target_submit_emi")["correlation_id"]
    assert result.profile().dispatches["correlation_id"].to_list() == submissions.to_list() != []


@pytest.mark.slow
def test_kokkos_names_ranges_and_kernels(profiler):
    """On Kokkos 3.4 as Debian 12's Trilinos has it, and beside ROCm 7 on Debian's latest."""
    if Path("/usr/include/kokkos").is_dir():
        flags, library = ["-std=c++20", "-fopenmp", "-I/usr/include/kokkos"], "-lkokkoscore"
    else:
        flags, library = ["-I/usr/include/trilinos"], "-ltrilinos_kokkoscore"
    compiler = ["c++", "-w", "-D__HIP_PLATFORM_AMD__", *flags]
    calm_exit = cached_build(["cc", "-fPIC", "-c"], PROGRAMS / "calm_exit.c", ".o")
    program = cached_build(compiler, PROGRAMS / "kokkos.cpp", "", after=[calm_exit, library, "-lamdhip64"])
    one_thread = {"OMP_NUM_THREADS": "1", "OMP_PROC_BIND": "false"}
    result = profiler.run("--kokkos-trace --kernel-trace", program, env=one_thread)
    assert "deprecated" not in result.stderr
    names = [row["Function"] for row in result.rows("marker_api_trace")]
    assert [name for name in names if "Kokkos" not in name] == [
        "section",
        "solve",
        "fill",
        "sum",
        "scan",
        "done",
    ]
    assert [row["Kernel_Name"] for row in result.rows("kernel_trace")] == ["fill"]
    assert result.profile().dispatches["range_path"].to_list() == ["section > solve > fill"]

    refused = profiler.run("--kokkos-trace", program, env={"KOKKOS_TOOLS_LIBS": "libmine.so"}, status=2)
    assert "KOKKOS_TOOLS_LIBS names libmine.so" in refused.stderr
