"""A folder is one whole run, or else that is said."""

import pytest
import zstandard

import rocprofpy
from rocprofpy import RocprofpyError

HEADINGS = "Agent_Id,Thread_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp"


def trace(hour):
    start = (hour + 1) * 3600 * 10**9
    return f"{HEADINGS}\n1,{100 + hour},1,relax,{start},{start + 500}\n".encode()


def fill(folder, *prefixes):
    for hour, prefix in enumerate(prefixes):
        path = folder / f"{prefix}_kernel_trace.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(trace(hour))
    return folder


@pytest.mark.parametrize(
    "names",
    ["O2 O3", "batch32 batch64", "fp16 fp32", "pagerank1 pagerank2", "lora_rank8 lora_rank16", "run01 run02"],
)
def test_numbered_runs_are_neither_hosts_nor_ranks(tmp_path, names):
    with pytest.raises(RocprofpyError, match="2 separate runs"):
        rocprofpy.load(fill(tmp_path, *(f"{name}/100" for name in names.split())))


@pytest.mark.parametrize(
    "names", ["node1 node2", "frontier01234 frontier10021", "x1000c0s1b0n0 x1000c0s2b0n0"]
)
def test_hosts_are_one_job(tmp_path, names):
    assert len(rocprofpy.load(fill(tmp_path, *(f"{name}/100" for name in names.split()))).processes) == 2


def test_a_gap_among_ranks_is_a_loss_though_the_size_is_unknown(tmp_path):
    assert rocprofpy.load(fill(tmp_path, "rank0", "rank2")).losses[0].startswith("Rank 1 is missing.")
    assert not rocprofpy.load(tmp_path / "rank2").partial


@pytest.mark.parametrize("name", ["7_kernel_trace.csv", "7_results.json", "7_results.db"])
def test_an_empty_file_of_results_is_a_loss(tmp_path, name):
    (fill(tmp_path, "6") / name).touch()
    assert rocprofpy.load(tmp_path).losses == [f"{tmp_path / name} is empty, so the results are partial."]


@pytest.mark.parametrize("suffix", ["lz4", "zip"])
def test_results_that_are_only_in_an_archive_are_not_passed_over(tmp_path, suffix):
    (fill(tmp_path, "rank0") / f"rank0_kernel_trace.csv.{suffix}").write_bytes(b"\0")
    assert not rocprofpy.load(tmp_path).partial
    (tmp_path / f"rank1_kernel_trace.csv.{suffix}").write_bytes(b"\0")
    with pytest.raises(RocprofpyError, match=r"rank1.* is an archive"):
        rocprofpy.load(tmp_path)


def test_zstd_that_begins_with_a_skippable_frame(tmp_path):
    packed = b"\x50\x2a\x4d\x18\4\0\0\0size" + zstandard.compress(trace(0))
    (tmp_path / "x_kernel_trace.csv.zstd").write_bytes(packed)
    assert rocprofpy.load(tmp_path).dispatches["kernel_name"].to_list() == ["relax"]
