"""rocprofv3's CSV files, and one of ours that says where they came from."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rocprofpy.output._agents import agent_fields
from rocprofpy.output._columns import ADDRESS, event_tables, labelled
from rocprofpy.output._csv_text import write_table
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._pc_samples import write_pc_samples
from rocprofpy.output._provenance import run_facts
from rocprofpy.output._source_lines import write_source_lines
from rocprofpy.results._profile import Batch, Profile
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import GRID_SIZE, WORKGROUP_SIZE

AGENT_INFO = """
    Node_Id Logical_Node_Id Agent_Type Cpu_Cores_Count Simd_Count Cpu_Core_Id_Base Simd_Id_Base
    Max_Waves_Per_Simd Lds_Size_In_Kb Gds_Size_In_Kb Num_Gws Wave_Front_Size Num_Xcc Cu_Count Array_Count
    Num_Shader_Banks Simd_Arrays_Per_Engine Cu_Per_Simd_Array Simd_Per_Cu Max_Slots_Scratch_Cu
    Gfx_Target_Version Vendor_Id Device_Id Location_Id Domain Drm_Render_Minor Num_Sdma_Engines
    Num_Sdma_Xgmi_Engines Num_Sdma_Queues_Per_Engine Num_Cp_Queues Max_Engine_Clk_Ccompute
    Max_Engine_Clk_Fcompute Sdma_Fw_Version Fw_Version Capability Cu_Per_Engine Max_Waves_Per_Cu Family_Id
    Workgroup_Max_Size Grid_Max_Size Local_Mem_Size Hive_Id Gpu_Id Workgroup_Max_Dim_X Workgroup_Max_Dim_Y
    Workgroup_Max_Dim_Z Grid_Max_Dim_X Grid_Max_Dim_Y Grid_Max_Dim_Z Name Vendor_Name Product_Name
    Model_Name
"""
KERNEL_TRACE = """
    Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id
    Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count
    Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z
"""
COUNTED_DISPATCH = """
    Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size Kernel_Id Kernel_Name
    Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count
""".split()  # noqa: SIM905
TIMES = ["Start_Timestamp", "End_Timestamp"]
_DEVICE_INTERVAL = ["Process_Id", "Agent_Id", *TIMES]

_API_TRACE = "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp"
EVENT_TRACES = {
    "hip_api": _API_TRACE,
    "hsa_api": _API_TRACE,
    "marker_api": _API_TRACE,
    "memory_copy": """
        Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id Correlation_Id Start_Timestamp
        End_Timestamp
    """,
    "memory_allocation": """
        Kind Operation Agent_Id Allocation_Size Address Correlation_Id Start_Timestamp End_Timestamp
    """,
    "scratch_memory": """
        Kind Operation Agent_Id Queue_Id Thread_Id Alloc_Flags Start_Timestamp End_Timestamp Allocation_Size
    """,
    **dict.fromkeys(("rccl_api", "rocshmem_api", "hipfile_api", "ompt"), _API_TRACE),
    "hip_graph": f"{_API_TRACE} Stream_Id Graph_Exec_Id Kernel_Dispatch_Count",
    "hip_event": f"{_API_TRACE} Agent_Id Queue_Id Stream_Id Event_Handle Source_Queue_Id",
    "kfd": f"{_API_TRACE} Agent_Id Source_Agent_Id Address Bytes Dropped_Count",
}
_COLUMNS = {
    **dict.fromkeys(("Function", "Direction", "Operation"), pl.col("name")),
    "Domain": pl.col("domain"),
    "Source_Agent_Id": labelled("source_agent_id", "Agent {}"),
    "Destination_Agent_Id": labelled("destination_agent_id", "Agent {}"),
    "Bytes": pl.col("bytes"),
    "Allocation_Size": pl.col("bytes").fill_null(0),  # what a free allocates
    "Address": ADDRESS,
    "Alloc_Flags": pl.col("flags"),
    **{
        name: pl.col(name.lower())
        for name in (
            "Result",
            "Graph_Exec_Id",
            "Kernel_Dispatch_Count",
            "Event_Handle",
            "Source_Queue_Id",
            "Dropped_Count",
        )
    },
    "Correlation_Id": pl.col("correlation_id"),
    "Dispatch_Id": pl.col("dispatch_id"),
    "Agent_Id": labelled("agent_id", "Agent {}"),
    "Queue_Id": pl.col("queue_id"),
    "Stream_Id": pl.col("stream_id").fill_null(0),  # rocprofv3's value where no HIP stream is known
    "Process_Id": pl.col("process_id"),
    "Process_Key": pl.col("process_key"),
    "Thread_Id": pl.col("thread_id"),
    "Kernel_Id": pl.col("kernel_id"),
    "Kernel_Name": pl.col("kernel_name"),
    "Start_Timestamp": pl.col("start_ns"),
    "End_Timestamp": pl.col("end_ns"),
    "LDS_Block_Size": pl.col("lds_bytes"),
    "Scratch_Size": pl.col("scratch_bytes"),
    "VGPR_Count": pl.col("vgpr_count"),
    "Accum_VGPR_Count": pl.col("agpr_count"),
    "SGPR_Count": pl.col("sgpr_count"),
    "Grid_Size": GRID_SIZE,
    "Workgroup_Size": WORKGROUP_SIZE,
    **{f"Grid_Size_{axis.upper()}": pl.col(f"grid_{axis}") for axis in "xyz"},
    **{f"Workgroup_Size_{axis.upper()}": pl.col(f"workgroup_{axis}") for axis in "xyz"},
}


class CsvWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        write_descriptions(profile, files)
        if profile.kernel_trace:
            header = _header(KERNEL_TRACE, profile)
            with files.open("kernel_trace.csv") as file:
                write_table(file, header, (dispatch_columns(batch, header) for batch in profile.batches()))
        if profile.counter_names:
            with files.open("counter_collection.csv") as file:
                header = [*COUNTED_DISPATCH, "Counter_Name", "Counter_Value", *TIMES, *process_key(profile)]
                write_table(file, header, _counter_rows(profile))
        if profile.device_counter_names:
            with files.open("device_counter_collection.csv") as file:
                header = [*_DEVICE_INTERVAL, "Counter_Name", "Counter_Value", *process_key(profile)]
                write_table(file, header, _device_rows(profile))
        write_pc_samples(profile, files, {name: _COLUMNS[name] for name in _header("", profile)})
        if profile.instruction_counter_names:
            write_source_lines(profile, files)
        for kind in profile.traces:
            header = _header(EVENT_TRACES[kind], profile)
            write_events(profile, kind, header, files, f"{RECORD_KINDS[kind].file_stem}.csv")


def _header(names: str, profile: Profile) -> list[str]:
    """A trace's columns. rocprofv3 writes a file for each process, so one file for all needs more of them."""
    process_id = ["Process_Id"] if len(profile.processes) > 1 else []
    return list(dict.fromkeys([*names.split(), *process_id, *process_key(profile)]))


def process_key(profile: Profile) -> list[str]:
    """The last column of each file where processes share a pid, as in containers. Otherwise no column."""
    pids = {process.pid for process in profile.processes}
    return ["Process_Key"] if len(pids) < len(profile.processes) else []


def dispatch_columns(batch: Batch, header: list[str]) -> pl.DataFrame:
    return _columns(batch.dispatches, "kernel_dispatch", header)


def write_events(profile: Profile, kind: str, header: list[str], files: OutputFiles, name: str) -> None:
    with files.open(name) as file:
        write_table(file, header, (_columns(table, kind, header) for table in event_tables(profile, kind)))


def _columns(table: pl.DataFrame, kind: str, header: list[str]) -> pl.DataFrame:
    columns = _COLUMNS | {"Kind": pl.lit(kind.upper(), pl.Categorical)}
    return table.select(columns[name].alias(name) for name in header)


def write_descriptions(profile: Profile, files: OutputFiles) -> None:
    """Writes the files that go with any CSV output, unless another CSV format has done so."""
    if files.has("run_info.csv"):
        return
    header = AGENT_INFO.split()
    agents = [[fields[name.lower()] for name in header] for fields in map(agent_fields, profile.agents)]
    with files.open("agent_info.csv") as file:
        write_table(file, header, [pl.DataFrame(agents, header, orient="row", infer_schema_length=None)])
    facts = run_facts(profile)
    with files.open("run_info.csv") as file:
        write_table(file, ["Name", "Value"], [pl.DataFrame(facts, ["Name", "Value"], orient="row")])


def _counter_rows(profile: Profile) -> Iterator[pl.DataFrame]:
    for batch in profile.batches():
        counted = batch.counts.counted
        dispatches = dispatch_columns(batch, COUNTED_DISPATCH + TIMES + process_key(profile)).filter(counted)
        yield _row_for_each_counter(dispatches, batch.counts.totals.filter(counted))


def _device_rows(profile: Profile) -> Iterator[pl.DataFrame]:
    for table in (table for process in profile.processes for table in process.device_batches()):
        intervals = _columns(table, "", _DEVICE_INTERVAL + process_key(profile))
        yield _row_for_each_counter(intervals, table[list(profile.device_counter_names)])


def _row_for_each_counter(keys: pl.DataFrame, counters: pl.DataFrame) -> pl.DataFrame:
    names, values = pl.Series(counters.columns, dtype=pl.Categorical), counters.to_numpy().ravel()
    rows, columns = np.divmod(np.arange(len(values)), len(names))
    return keys[rows].with_columns(
        Counter_Name=names[columns], Counter_Value=pl.Series(values, nan_to_null=True)
    )
