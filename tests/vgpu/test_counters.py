"""Counts that follow from a kernel's instructions and addresses. See programs/counters.hip."""

import json
import re
from collections import Counter

import pytest
from support.virtual import counts

from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._counter_table import COUNTERS
from rocprofpy.run._fidelity import name_fidelity
from rocprofpy.vgpu._counters import EVENT_SUMS
from rocprofpy.vgpu._devices import DEVICES

pytestmark = pytest.mark.every_variant

CLASSES = [f"{kind}_F{bits}" for bits in (16, 32, 64) for kind in ("ADD", "MUL", "FMA", "TRANS")]
IN_EACH_WAVE_OF_MIXTURE = {
    **{f"SQ_INSTS_VALU_{name}": n for n, name in enumerate([*CLASSES, "INT32", "INT64", "CVT"], start=1)},
    "SQ_INSTS_VALU_MFMA_F32": 17,
    "SQ_INSTS_VALU_MFMA_F16": 18,
    "SQ_INSTS_VALU_MFMA_MOPS_F32": 17 * (2 * 16 * 16 * 4) // 512,
    "SQ_INSTS_VALU_MFMA_MOPS_F16": 18 * (2 * 16 * 16 * 16) // 512,
    "SQ_INSTS_MFMA": 17 + 18,
    "SQ_INSTS_VALU": sum(range(19)),
    "SQ_INSTS_SALU": 19,
    "SQ_INSTS_BRANCH": 20,
    "SQ_INSTS_SMEM": 21,
    "SQ_INSTS_LDS": 22,
    "SQ_INSTS_SENDMSG": 1,
    "SQ_INSTS": sum(range(24)) + 1,
}
NOT_EXACT = re.compile(
    r"SQ_INSTS_(VALU_IOPS|LDS_\w+_BANDWIDTH|FLAT_FLATSEG|FLAT_NO_LDS|WAVE32|VEC32_LEVEL)"
    r"|TA_\w+_(READ_LDS|COALESCEABLE)_|TA_BUFFER_(LOAD|STORE)_|TD_WRITE_ACKT"
)


def test_the_simulator_counts_just_what_the_table_gives_a_fidelity():
    assert EVENT_SUMS.keys() == {name for name, row in COUNTERS.items() if row.fidelity}


@pytest.mark.parametrize("arch", DEVICES)
def test_instruction_and_wavefront_counters_are_exact_but_for_those_that_the_manual_names(arch):
    catalogue = load_catalogue(arch)
    names = [name for name in catalogue if name.startswith("SQ_INSTS") or "_WAVEFRONT" in name]
    assert {name_fidelity(catalogue, name) for name in names if not NOT_EXACT.match(name)} == {"exact"}


def test_instruction_classes_and_active_lanes(gpu):
    expected = {name: 10 * count for name, count in IN_EACH_WAVE_OF_MIXTURE.items()} | {
        "SQ_WAVES_EQ_64": 5,
        "SQ_WAVES_LT_32": 5,
        "SQ_WAVES_LT_16": 0,
        "VALUUtilization": 100 * 80 / 128,
    }
    result = gpu.profile(["--pmc", *expected], gpu.build("counters"), "instruction_classes")
    assert counts(result, "mixture") == [expected]


def test_the_models_of_lds_banks_caches_and_atomics(gpu):
    cache_names = ["TCP_TCC_READ_REQ", "TCC_HIT", "TCC_MISS", "TCP_TOTAL_READ", "TD_COALESCABLE_WAVEFRONT"]
    atomics = {"TA_FLAT_ATOMIC_WAVEFRONTS": 2, "TCP_TOTAL_ATOMIC_WITHOUT_RET": 64, "TCC_ATOMIC": 4 + 1}
    options = ["--pmc", "SQ_LDS_BANK_CONFLICT", *cache_names, *atomics]
    result = gpu.profile(options, gpu.build("counters"), "bank_conflicts", "wide_reads", "reuse", "atomics")

    # Strides of 0, 1, 2, 32 and 33 words, in two passes of 32 lanes.
    assert [launch["SQ_LDS_BANK_CONFLICT"] for launch in counts(result, "read_lds")] == [0, 0, 2, 62, 0]
    wide = [launch["SQ_LDS_BANK_CONFLICT"] for launch in counts(result, "read_rows")]
    assert wide == ([0, 8] if gpu.arch == "gfx942" else [8, 0])
    assert counts(result, "vote")[0].items() >= atomics.items()

    per_kib = 1024 // DEVICES[gpu.arch].l1_line_bytes
    in_l1, in_l2, in_neither, strided = (
        [launch[n] for n in cache_names] for launch in counts(result, "twice")
    )
    # An MI200 also counts 16 reads for a coalesced load of 64 words.
    assert in_l1 == [4 * per_kib, 0, 32, 32 * 16, 32]
    assert in_l2[:3] == [2 * 1024 * per_kib, 8192, 8192]
    assert in_neither[:3] == [2 * 16384 * per_kib, 0, 2 * 131072]
    assert strided == [64, 0, 64, 2 * 64, 0]


def test_dimensions_and_derived_metrics_across_passes(gpu):
    device = DEVICES[gpu.arch]
    basic = ["SQ_WAVES", "TA_FLAT_READ_WAVEFRONTS", "TCC_WRITE", "TCC_READ", "TCC_WRITE[3]"]
    metrics = {
        "FETCH_SIZE": 8192,
        "WRITE_SIZE": 8192,
        "L2CacheHit": pytest.approx(100 / 3),
        "Wavefronts": 16384,
        # On gfx942, half of the engines have a tenth CU.
        "BUSIEST_ENGINE": 2048 if gpu.arch == "gfx90a" else 540,
    }
    options = ["-f", "csv", "csv-instances", "json", "--metric", "BUSIEST_ENGINE=reduce(SQ_WAVES,max)"]
    result = gpu.profile([*options, "--pmc", *basic, *metrics], gpu.build("counters"), "measured_copy")
    assert result.stdout.count("passed") > 1
    totals = dict(zip(basic, [16384, 16384, 131072, 65536, 131072 / device.l2_channels], strict=True))
    assert counts(result, "copy(") == [totals | metrics]

    def instances(name, *dimensions):
        rows = [row for row in result.kernels("counter_instances") if row["Counter_Name"] == name]
        found = {tuple(int(row.get(f"DIMENSION_{d}") or 0) for d in dimensions): row for row in rows}
        assert len(found) == len(rows)
        return {place: float(row["Counter_Value"]) for place, row in found.items()}

    xccs, engines = range(device.xccs), range(device.shader_engines // device.xccs)
    by_engine = instances("SQ_WAVES", "XCC", "SHADER_ENGINE")
    assert set(by_engine) == {(xcc, engine) for xcc in xccs for engine in engines}
    assert {sum(by_engine[xcc, engine] for engine in engines) for xcc in xccs} == {16384 / device.xccs}
    assert max(by_engine.values()) == metrics["BUSIEST_ENGINE"]
    assert instances("TCC_WRITE", "XCC", "INSTANCE") == {
        (xcc, channel): 131072 / device.l2_channels
        for xcc in xccs
        for channel in range(device.l2_channels // device.xccs)
    }
    # Slots without a compute unit read 0.
    by_unit = instances("TA_FLAT_READ_WAVEFRONTS", "XCC", "SHADER_ENGINE", "INSTANCE")
    units_of_xcc = Counter(xcc for (xcc, _, _), waves in by_unit.items() if waves)
    assert units_of_xcc == dict.fromkeys(xccs, device.compute_units // device.xccs)

    [tool] = result.json()
    [waves] = [counter for counter in tool["counters"] if counter["name"] == "SQ_WAVES"]
    sizes = {dimension["name"]: dimension["instance_size"] for dimension in waves["dimensions"]}
    assert (sizes.get("DIMENSION_XCC", 1), sizes["DIMENSION_SHADER_ENGINE"]) == (len(xccs), len(engines))


@pytest.mark.slow
def test_counts_repeat_and_outputs_show_their_class(gpu):
    classes = {
        "SQ_INSTS_VALU": "exact",
        "TCC_HIT": "modelled",
        "TCC_MISS": "modelled",
        "SQ_CYCLES": "unavailable",
    }
    program = gpu.build("features")
    first, second = (
        gpu.profile(["--pmc", *classes], program, "scratch_sizes", "lds", env=env)
        for env in ({}, {"ROCPROFPY_VGPU_NO_AVX2": "1"})
    )
    assert counts(first, "") == counts(second, "")
    assert all(launch["TCC_HIT"] and launch["SQ_CYCLES"] is None for launch in counts(first, "use_scratch"))
    assert {name: first.run_info()[f"Fidelity of {name}"] for name in classes} == classes
    assert "Times are the simulator's" in first.stderr

    listed = json.loads(gpu.profiler.command("list-counters", "--arch", gpu.arch, "--json").stdout)
    assert {entry["name"]: entry["virtual_gpu"] for entry in listed}.items() >= classes.items()
