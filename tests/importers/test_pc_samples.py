"""rocprofv3's files of PC samples."""

import json

import polars as pl
import pytest
from support.reference import REFERENCE, needs_reference
from support.result_files import as_csv

from rocprofpy import RocprofpyError
from rocprofpy._loading import load
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import find_writers, write_all
from rocprofpy.results._pc_samples import NO_CODE_COMMENT, REASON_PREFIX, TYPE_PREFIX

HEADER = (
    '"Sample_Timestamp","Exec_Mask","Dispatch_Id","Instruction","Instruction_Comment","Correlation_Id",'
    '"Wave_Issued_Instruction","Instruction_Type","Stall_Reason","Wave_Count"\n'
)
INLINED = "/opt/rocm/include/hip/amd_detail/amd_warp_functions.h:90 -> /src/sum.hip:12"


def row(dispatch, instruction, comment, issued, reason):
    kinds = f'"{TYPE_PREFIX}{"VALU" if issued else "NO_INST"}","{REASON_PREFIX}{reason}"'
    return f'1000,{2**64 - 1},{dispatch},"{instruction}","{comment}",{dispatch},{issued},{kinds},4\n'


SAMPLES = HEADER + "".join(
    [
        *[row(1, "s_waitcnt vmcnt(0)", "/src/sum.hip:11", 0, "WAITCNT")] * 2,
        row(2, "v_add_f32 v0, v1, v2", INLINED, 1, "OTHER_WAIT"),
        row(2, "s_endpgm", "/src/sum.hip:?", 0, "BARRIER_WAIT"),
        row(0, "", f"{NO_CODE_COMMENT}4096", 1, "NONE"),
    ]
)
COUNTS = {
    (1, "s_waitcnt vmcnt(0)", "/src/sum.hip", 11, "Samples", 2),
    (1, "s_waitcnt vmcnt(0)", "/src/sum.hip", 11, "Stalled_WAITCNT", 2),
    (2, "v_add_f32 v0, v1, v2", "/src/sum.hip", 12, "Samples", 1),
    (2, "s_endpgm", None, None, "Samples", 1),
    (2, "s_endpgm", None, None, "Stalled_BARRIER_WAIT", 1),
    (None, None, None, None, "Samples", 1),
}


def counts(profile):
    return set(
        profile.instruction_counts["dispatch_id", "instruction", "file", "line", "counter", "value"].rows()
    )


def written(profile, form, folder):
    folder.mkdir()
    assert write_all(profile, find_writers([form]), OutputFiles(folder / "out")) == []
    return folder


@pytest.fixture
def path(tmp_path):
    (tmp_path / "run").mkdir()
    (path := tmp_path / "run/7_pc_sampling_stochastic.csv").write_text(SAMPLES)
    return path


def test_samples_alone_have_lines_and_stalls_but_no_kernel_names(path):
    profile = load(path)
    assert counts(profile) == COUNTS
    assert profile.instruction_counter_names == ["Samples", "Stalled_BARRIER_WAIT", "Stalled_WAITCNT"]
    assert profile.dispatches["dispatch_id"].to_list() == [1, 2]
    assert "does not name the sampled kernels" in profile.warnings[0]


@pytest.mark.parametrize("traced", [[1, 2], [2]])
def test_the_kernel_trace_beside_them_names_their_kernels(path, traced):
    launches = [{"Dispatch_Id": number, "Kernel_Name": f"kernel{number}"} for number in traced]
    path.with_name("7_kernel_trace.csv").write_text(as_csv(launches))
    totals = load(path.parent).processes[0].instruction_totals().filter(counter="Samples")
    first = "kernel1" if 1 in traced else "(unknown kernel)"
    assert dict(totals.group_by("kernel_name").agg(pl.sum("value")).rows()) == {
        first: 2,
        "kernel2": 2,
        None: 1,
    }


@pytest.mark.parametrize("form", ["csv", "json"])
def test_what_we_write_reads_the_same(path, tmp_path, form):
    again = load(written(load(path), form, tmp_path / "again"))
    assert counts(again) == COUNTS
    assert (
        written(again, "csv", tmp_path / "last") / "out_pc_sampling_stochastic.csv"
    ).read_text() == SAMPLES


def test_as_a_spreadsheet_saves_them(path):
    table = pl.read_csv(path, infer_schema=False).rename(str.upper)
    path.write_text(
        "Samples of sum\r\n\r\n" + table.write_csv(separator=";", line_terminator="\r\n") + ";;\r\n"
    )
    assert counts(load(path)) == COUNTS


def json_with(sample):
    symbol = {"kernel_object": 0x9000, "kernel_code_entry_byte_offset": 0x100, "code_object_id": 1}
    names = {1: "early", 2: "late"}
    process = {
        "metadata": {"pid": 7},
        "agents": [],
        "code_objects": [{"code_object_id": 1, "load_delta": 0x8000}],
        "kernel_symbols": [
            symbol
            | {
                "kernel_id": n,
                "kernel_name": name,
                "formatted_kernel_name": name,
                "kernel_object": 0x9000 * n,
            }
            for n, name in names.items()
        ],
        "strings": {"pc_sample_instructions": ["s_endpgm"], "pc_sample_comments": ["a.hip:3"]},
        "buffer_records": {"pc_sample_host_trap": [sample]},
    }
    return json.dumps({"rocprofiler-sdk-tool": [process]})


def test_json_without_a_kernel_trace_names_kernels_by_address(tmp_path):
    record = {"dispatch_id": 4, "pc": {"code_object_id": 1, "code_object_offset": 0x1200}}
    (path := tmp_path / "7_results.json").write_text(json_with({"record": record, "inst_index": 0}))
    totals = load(path).processes[0].instruction_totals()
    assert totals["kernel_name", "file", "line", "value"].rows() == [("early", "a.hip", 3, 1)]

    path.write_text(json_with({"record": record, "inst_index": 1}))
    with pytest.raises(RocprofpyError, match="not among its strings"):
        load(path)


@needs_reference
@pytest.mark.parametrize("name", ["host_trap", "host_trap_debug", "stochastic_debug"])
def test_rocprofv3s_own_files_are_written_back_as_they_were(tmp_path, name):
    original = REFERENCE / f"data/pc-sampling/pc_sampling_{name}.csv"
    (ours,) = written(load(original), "csv", tmp_path / "again").glob("out_pc_sampling_*.csv")
    assert ours.read_text().splitlines() == original.read_text().splitlines()
