"""Several sessions in one process, each of which must have its own counts by instruction and no others."""

import sys

import polars as pl
import saxpy

import rocprofpy


def work():
    saxpy.step(2)
    saxpy.step(3)


def by_dispatch(result, counter):
    counts = result.instruction_counts.filter(counter=counter).drop_nulls("dispatch_id")
    return counts.group_by("dispatch_id").agg(pl.sum("value")).sort("dispatch_id")["value"].to_list()


with rocprofpy.profile(pmc="SQ_INSTS") as session:
    work()
expected = session.result.counters["SQ_INSTS"].to_list()
assert session.result.instruction_counts.is_empty()

if sys.argv[1] == "by-line":
    counter, options = "SQ_INSTS", {"pmc": "SQ_INSTS", "by_line": True}
else:
    counter, options = "Samples", {"pc_sampling": "host_trap", "pc_sampling_interval": 1}
sessions = []
for _ in range(6):
    work()
    try:
        with rocprofpy.profile(**options) as session:
            work()
    except rocprofpy.RocprofpyError as error:
        sys.exit(str(error))
    sessions.append(session)
for session in sessions:
    assert by_dispatch(session.result, counter) == expected
print(len(expected), "dispatches in each")
