"""PC sampling through ROCr's own API. At the shortest interval the virtual GPU samples every instruction."""

import ctypes
import os
import re
import signal
import subprocess
import time
from collections import Counter
from enum import IntEnum
from pathlib import Path

import polars as pl
import pytest
from support.by_instruction import (
    SOURCE,
    counted_by_dispatch,
    line_of,
    run_sessions,
    sampled_program,
    summed_by_dispatch,
)
from support.profiler import TIMEOUT, Result
from support.rocm import PROGRAMS, Runtime, include_folder

from rocprofpy._loading import load
from rocprofpy.capture._reader import read_capture
from rocprofpy.hsa.pyhsa import _pc_sampling
from rocprofpy.hsa.pyhsa._c_header import declared_in
from rocprofpy.hsa.pyhsa._records import pc_sample_record_t

EVERY_INSTRUCTION = (
    "--pc-sampling-beta-enabled --pc-sampling-method host_trap --pc-sampling-unit time "
    "--pc-sampling-interval 1"
)
rocm7 = pytest.mark.rocm7
virtual_only = pytest.mark.virtual_only


@pytest.fixture(scope="module")
def program(system_runtime):
    return sampled_program(system_runtime)


def samples_by_kernel(profile):
    totals = profile.processes[0].instruction_totals().filter(counter="Samples")
    return dict(totals.group_by("kernel_name").agg(pl.sum("value")).iter_rows())


@rocm7
@virtual_only
@pytest.mark.parametrize("beside_another_profiler", [False, True])
def test_each_sample_has_its_dispatch_in_graphs_and_after_the_ring_wraps(
    profiler, program, beside_another_profiler
):
    environment = {"ROC_AQL_QUEUE_SIZE": "64"}
    if beside_another_profiler:
        environment["HSA_TOOLS_LIB"] = tool = str(profiler.folder / "libwatcher.so")
        subprocess.run(["cc", "-shared", "-fPIC", PROGRAMS / "packet_watcher.c", "-o", tool], check=True)
    result = profiler.run(f"{EVERY_INSTRUCTION} --pmc SQ_INSTS -f json", program, "many", env=environment)
    profile = result.profile()
    assert "Pass 1 of 2: PC samples" in result.stderr
    assert profile.warnings == []
    assert profile.dispatch_count > 312
    assert summed_by_dispatch(profile, "Samples") == counted_by_dispatch(profile, "SQ_INSTS")


@rocm7
@virtual_only
def test_rocprofv3s_files_have_every_sample_and_read_back(profiler, program):
    result = profiler.run(f"{EVERY_INSTRUCTION} -f csv json", program, "plain", 100)
    rows = result.rows("pc_sampling_host_trap")
    multiplications = [row for row in rows if row["Instruction"].startswith("v_fma")]
    first, _, second, _ = result.kernels()
    assert Counter(row["Dispatch_Id"] for row in multiplications) == {
        first["Dispatch_Id"]: 2 * 100,
        second["Dispatch_Id"]: 2 * 5,
    }
    assert {(row["Instruction_Comment"], row["Exec_Mask"]) for row in multiplications} == {
        (f"{SOURCE}:{line_of('the multiply-add')}", str(2**64 - 1))
    }
    assert multiplications[0]["Correlation_Id"] in (first["Correlation_Id"], second["Correlation_Id"])

    (process,) = result.json()
    samples, strings = process["buffer_records"]["pc_sample_host_trap"], process["strings"]
    texts = [
        strings["pc_sample_instructions"][own["inst_index"]] for own in samples if own["inst_index"] >= 0
    ]
    assert Counter(texts) == Counter(row["Instruction"] for row in rows if row["Instruction"])
    of_first = [own["record"] for own in samples if own["record"]["dispatch_id"] == int(first["Dispatch_Id"])]
    assert {own["wrkgrp_id"]["x"] for own in of_first} == {0, 1}

    expected = samples_by_kernel(result.profile())
    assert sum(expected.values()) == len(rows)
    assert samples_by_kernel(load(result.folder / "out_results.json")) == expected
    (result.folder / "out_results.json").unlink()
    (result.folder / "out_capture").rename(profiler.folder / "elsewhere")
    assert samples_by_kernel(load(result.folder)) == expected


@rocm7
@virtual_only
def test_one_flag_picks_stochastic_samples_in_proportion_and_with_no_stalls(profiler):
    profiler.device, rounds = "virtual:gfx942", 500_000
    result = profiler.run("--pc-sampling", sampled_program(Runtime("system", "gfx942")), "plain", rounds)
    rows = result.rows("pc_sampling_stochastic")
    assert result.run_info()["PC sampling interval"] == str(2**20)
    assert result.profile().instruction_counter_names == ["Samples"]
    assert {(row["Wave_Issued_Instruction"], row["Stall_Reason"].rpartition("_")[2]) for row in rows} == {
        ("1", "NONE")
    }
    for text, count in Counter(row["Instruction"] for row in rows).most_common(4):
        assert count == pytest.approx(2 * rounds / (2**20 / 2100), rel=0.15), text
    types = {row["Instruction_Type"].rpartition("_")[2] for row in rows if "v_fma" in row["Instruction"]}
    assert types == {"VALU"}


@rocm7
@virtual_only
def test_samples_survive_a_kill_and_a_sudden_exit(profiler, program):
    whole = samples_by_kernel(profiler.run(EVERY_INSTRUCTION, program, "sudden", 100).profile())
    assert whole["spin(float*, int)"] > 4 * 2 * 105

    process, folder = profiler.start(EVERY_INSTRUCTION, program, "wait", 100)
    deadline = time.monotonic() + TIMEOUT
    while samples_by_kernel(running := read_capture(folder / "out_capture")) != whole:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    os.kill(running.processes[0].pid, signal.SIGKILL)
    result = Result(0, *process.communicate(timeout=TIMEOUT), folder)
    assert process.returncode == 128 + signal.SIGKILL
    assert len(result.rows("pc_sampling_host_trap")) == sum(whole.values())


@rocm7
@virtual_only
def test_lost_samples_are_counted(profiler, program):
    tiny_buffer = {"HSA_PCS_MAX_DEVICE_BUFFER_SIZE": "1024"}
    result = profiler.run(f"{EVERY_INSTRUCTION} --pmc SQ_INSTS", program, "plain", 1000, env=tiny_buffer)
    lost = int(re.search(r"lost at least ([\d,]+) PC samples", result.stderr)[1].replace(",", ""))
    profile = result.profile()
    kept = sum(summed_by_dispatch(profile, "Samples").values())
    assert 0 < kept < kept + lost <= profile.counters["SQ_INSTS"].sum()


@rocm7
@virtual_only
def test_a_runtime_that_refuses_is_named_and_the_program_runs_on(profiler, program):
    switched_off = {"HSA_DISABLE_PC_SAMPLING": "1"}
    result = profiler.run("--pc-sampling", program, "plain", 1, env=switched_off, status=1)
    assert "gets no PC samples: its runtime" in result.stderr
    assert len(result.kernels()) == 4


@rocm7
@virtual_only
def test_a_runtime_that_starts_again_and_a_pause(profiler, hsa):
    def samples(*program):
        profile = profiler.run(f"{EVERY_INSTRUCTION} --marker-trace", *program).profile()
        assert profile.warnings == []
        return sorted(summed_by_dispatch(profile, "Samples").items())

    assert samples(*hsa("lifetimes", "restarts")) == list(enumerate([1, 1, 2, 2, 3, 3], 1))
    script = "launch=1 pause launch=2 resume launch=3"
    assert samples(*hsa("markers", "play", "", *script.split())) == [(1, 1), (2, 3)]


@rocm7
@virtual_only
def test_sessions(profiler, system_runtime):
    assert "2 dispatches in each" in run_sessions(profiler, system_runtime, "samples")


@pytest.mark.before_rocm7
@virtual_only
def test_an_old_runtime_is_refused_before_the_launch(profiler, hsa, runtime):
    result = profiler.run("--pc-sampling", *hsa("dispatches", "sequence", "empty:4"), status=2)
    assert (
        f"the program's runtime, {Path(runtime.library('hsa-runtime64')).resolve()}, is older"
        in result.stderr
    )
    assert not result.folder.exists()


@rocm7
def test_our_declarations_equal_the_headers(tmp_path):
    sample, record = "perf_sample_snapshot_v1_t", pc_sample_record_t
    renamed = {"hardware_ids": "hw_id", "snapshot": "perf_snapshot_data", "time": "timestamp"}
    renamed |= {
        "pc": "pc",
        "exec_mask": "exec_mask",
        "workgroup_x": "workgroup_id_x",
        "key": "correlation_id",
    }
    facts = {
        f"offsetof({sample}, {theirs})": getattr(record, ours).offset for ours, theirs in renamed.items()
    }
    facts[f"sizeof({sample})"] = ctypes.sizeof(record)
    facts["offsetof(HsaApiTable, pc_sampling_ext_)"] = _pc_sampling.PC_SAMPLING_TABLE_OFFSET
    facts["AMD_AQL_FORMAT_INTERCEPT_MARKER"] = _pc_sampling.AMD_AQL_FORMAT_INTERCEPT_MARKER
    for kind in _pc_sampling.PcSamplingExtTable, _pc_sampling.amd_aql_intercept_marker_t:
        facts |= {
            f"offsetof({kind.__name__}, {name})": getattr(kind, name).offset for name, _ in kind._fields_
        }
    facts |= {item.name: item.value for kind in declared_in(_pc_sampling, IntEnum) for item in kind}
    checks = [f'static_assert({text} == {value}, "{text}");' for text, value in facts.items()]
    (source := tmp_path / "check.cpp").write_text("\n".join(['#include "hsa_api_trace.h"', *checks]))
    flags = ["-fsyntax-only", "-w", "-DAMD_INTERNAL_BUILD", f"-I{include_folder() / 'hsa'}", f"-I{tmp_path}"]
    (tmp_path / "inc").symlink_to(include_folder() / "hsa")
    subprocess.run(["c++", *flags, source], check=True)


@pytest.mark.before_rocm7
@virtual_only
def test_a_session_names_an_old_runtime(profiler, system_runtime):
    printed = run_sessions(profiler, system_runtime, "samples")
    assert "PC sampling needs ROCm 7 or later, and its runtime" in printed
