"""Small result files in other tools' layouts, for the importers and all that follows them."""

import csv
import io

SAXPY = "saxpy(int, float, float const*, float*)"
GPU_INFO = (
    "Node_Id,Logical_Node_Id,Agent_Type,Simd_Count,Simd_Per_Cu,Max_Engine_Clk_Fcompute,Name,Product_Name\n"
    "0,0,CPU,0,0,0,A CPU,A CPU\n"
    "2,1,GPU,416,4,1700,{0},AMD Instinct MI210\n"
    "3,2,GPU,416,4,1700,{0},AMD Instinct MI210\n"
)


def launch(name=SAXPY, *, ns=100, grid=65536, workgroup=256, agent=1, lds=0, scratch=0, vgprs=8, **counters):
    shape = {"Grid_Size": grid, "Workgroup_Size": workgroup, "LDS_Block_Size": lds, "Scratch_Size": scratch}
    registers = {"VGPR_Count": vgprs, "Accum_VGPR_Count": 0, "SGPR_Count": 16}
    return {"Agent_Id": f"Agent {agent}", "Kernel_Name": name, **shape, **registers}, ns, counters


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n", **dialect
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def write_run(folder, *launches, prefix="out", architecture="gfx90a", device=None, partial=False):
    """rocprofv3's files: a row for each counter, or a kernel trace where there are none."""
    folder.mkdir(parents=True, exist_ok=True)
    rows, start = [], 10**15
    for number, (described, ns, counters) in enumerate(launches, 1):
        row = {"Dispatch_Id": number, **described}
        times = {"Start_Timestamp": start, "End_Timestamp": (start := start + ns)}
        cells = [{"Counter_Name": name, "Counter_Value": value} for name, value in counters.items()]
        rows += [row | cell | times for cell in cells or [{}]]
    kind = "counter_collection" if any(own[2] for own in launches) else "kernel_trace"
    (folder / f"{prefix}_{kind}.csv").write_text(as_csv(rows, quoting=csv.QUOTE_NONNUMERIC))
    (folder / f"{prefix}_agent_info.csv").write_text(GPU_INFO.format(architecture))
    if device or partial:
        facts = f"Name,Value\nDevice,{device}\nResults,{'partial' if partial else 'complete'}\n"
        (folder / f"{prefix}_run_info.csv").write_text(facts)
    return folder


def arithmetic(kind, fused):
    """The counters of a kernel whose only floating-point work is so many FMA instructions."""
    return {f"SQ_INSTS_VALU_{operation}_{kind}": 0 for operation in ("ADD", "MUL", "TRANS")} | {
        f"SQ_INSTS_VALU_FMA_{kind}": fused
    }
