"""API calls, copies, allocations and code objects."""

import hashlib
import sys

import polars as pl
import pytest
from support.rocm import hip_version


def launchers(profile, table, kind="hip_api"):
    """The name of the call that each row of the table has the correlation id of."""
    calls = profile.events(kind).select("correlation_id", call="name", called_ns="start_ns")
    joined = table.join(calls, "correlation_id", "left", maintain_order="left")
    assert (joined["called_ns"] <= joined["end_ns"]).all()
    return joined["call"].to_list()


def own_kernels(profile):
    return profile.dispatches.filter(~pl.col("kernel_name").cast(pl.String).str.starts_with("__amd_rocclr"))


def test_kernels_and_copies_carry_the_id_of_their_hip_call(profiler, hip):
    result = profiler.run("--runtime-trace", *hip("copies"))
    profile = result.profile()
    assert launchers(profile, own_kernels(profile)) == ["hipLaunchKernel"]
    copies = profile.events("memory_copy").filter(pl.col("bytes") > 4)
    there, back = copies.head(1), copies.slice(1)
    assert there.select("name", "bytes").rows() == [("MEMORY_COPY_HOST_TO_DEVICE", 1 << 20)]
    if back.is_empty() and hip_version() >= (7, 0):
        # ROCr refuses the engine that HIP asks for on gfx90a, so HIP copies back with a kernel.
        back = profile.dispatches.tail(1)
    else:
        assert back.select("name", "bytes").rows() == [("MEMORY_COPY_DEVICE_TO_HOST", 1 << 19)]
    assert launchers(profile, there) + launchers(profile, back) == ["hipMemcpy", "hipMemcpyAsync"]
    [kernel] = own_kernels(profile).rows(named=True)
    assert there["end_ns"][0] <= kernel["start_ns"] <= kernel["end_ns"] <= back["end_ns"][0]

    buffer = profile.events("memory_allocation").filter(address=int(result.stdout))
    assert buffer.select("name", "bytes").rows() == [
        ("MEMORY_ALLOCATION_ALLOCATE", 1 << 20),
        ("MEMORY_ALLOCATION_FREE", None),
    ]
    assert launchers(profile, buffer) == ["hipMalloc", "hipFree"]
    assert profile.events("hsa_api").is_empty()


def test_every_hip_call_of_the_program_is_there_once_and_no_other(profiler, hip):
    result = profiler.run("--hip-runtime-trace", *hip("copies"))
    assert [row["Function"] for row in result.rows("hip_api_trace")] == [
        *("hipMalloc", "hipMemcpy", "hipHostMalloc", "hipMalloc", "hipMemcpy"),
        *("hipLaunchKernel", "hipMemcpyAsync", "hipDeviceSynchronize", "hipFree"),
    ]
    assert not (result.folder / "out_kernel_trace.csv").exists()


def test_a_graphs_kernels_carry_the_id_of_its_launch(profiler, hip):
    profile = profiler.run("--sys-trace", *hip("graph")).profile()
    kernels = own_kernels(profile)
    assert launchers(profile, kernels) == ["hipGraphLaunch"] * 15
    assert kernels["correlation_id"].rle().struct.field("len").to_list() == [5, 5, 5]


def test_hip_calls_through_ctypes_are_traced(profiler, runtime):
    script = "import ctypes, sys; assert not ctypes.CDLL(sys.argv[1]).hipDeviceSynchronize()"
    result = profiler.run("--hip-trace", sys.executable, "-c", script, runtime.library("amdhip64"))
    assert [row["Function"] for row in result.rows("hip_api_trace")] == ["hipDeviceSynchronize"]


@pytest.mark.parametrize("more", ["--kernel-trace", "--pmc SQ_WAVES --memory-copy-trace"])
def test_our_own_hsa_calls_never_show(profiler, hsa, more):
    program = hsa("dispatches", "sequence", "empty:1", "busy:2")
    profile = profiler.run(f"--hsa-trace --memory-allocation-trace {more}", *program).profile()
    names = profile.events("hsa_api")["name"].to_list()
    assert names.count("hsa_queue_create") == names.count("hsa_executable_iterate_agent_symbols") + 1 == 1
    assert not any(name.startswith("hsa_amd_") for name in names)
    assert launchers(profile, profile.dispatches, "hsa_api") == ["hsa_signal_store_screlease"] * 2
    assert profile.events("memory_allocation")["bytes"].to_list() == [4096]


def test_code_objects_are_each_stored_once_and_own_their_kernels(profiler, hsa, runtime):
    objects = [runtime.code_object("named_kernel.hip", f"-DNAME={name}") for name in ("even", "odd")]
    result = profiler.run("", *hsa("schedules", "reloading", *objects))
    binaries = [path.read_bytes() for path in (*objects, runtime.code_object("kernels.hip"))]
    assert sorted(path.read_bytes() for path in result.folder.rglob("*.hsaco")) == sorted(binaries)

    [process] = (profile := result.profile()).processes
    assert (len(process.code_objects), process.code_objects["unloaded_ns"].count()) == (41, 40)
    assert process.code_objects["load_base"].n_unique() < 41  # so addresses were reused
    owners = process.kernels.select("kernel_id", "code_object_id").join(
        process.code_objects, "code_object_id"
    )
    launches = profile.dispatches.join(owners, "kernel_id")
    hashes = [hashlib.sha256(binary).hexdigest()[:32] for binary in binaries]
    found = set(launches.select("kernel_name", "content_hash").rows())
    assert found == set(zip(["even", "odd", "empty"], hashes, strict=True))
    assert launches.filter(pl.col("end_ns") > pl.col("unloaded_ns")).is_empty()
    assert (launches["loaded_ns"] <= launches["start_ns"]).all()


def test_kernels_and_copies_know_their_stream(profiler, hip):
    result = profiler.run("--runtime-trace", *hip("streams"))
    assert [row["Stream_Id"] for row in result.kernels()] == ["2", "1", "3", "0"]
    assert result.profile().events("memory_copy").filter(bytes=1 << 20)["stream_id"].to_list() == [2, 1]
    assert profiler.run("", *hip("streams")).profile().dispatches["stream_id"].count() == 0
