"""The built-in catalogue, and how names are looked up in it."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import yaml
from support.reference import REFERENCE, needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._blocks import block_dimensions, slots_per_pass
from rocprofpy.metrics._catalogue import ARCHITECTURES, load_catalogue
from rocprofpy.metrics._counter_table import COUNTERS
from rocprofpy.metrics._definitions import Catalogue, Slot
from rocprofpy.metrics._dimensions import INSTANCE, encode_record_id
from rocprofpy.metrics._evaluation import Values, evaluate
from rocprofpy.metrics._grouping import group_counters

# Where we differ from ROCm 7.0: AMD has since made the same change, but for MemUnitStalled.
CORRECTED = {
    "gfx900": {"MemUnitStalled"},
    "gfx906": {"MemUnitStalled"},
    "gfx12": {"FETCH_SIZE"},
    "gfx1200": {"FETCH_SIZE"},
    "gfx1201": {"FETCH_SIZE"},
    "gfx908": {"MemUnitStalled"},
    "gfx90a": {"MemUnitStalled"},
    "gfx940": {"MemUnitStalled", "BANDWIDTH_EA"},
    "gfx941": {"MemUnitStalled", "BANDWIDTH_EA"},
    "gfx942": {"MemUnitStalled", "BANDWIDTH_EA"},
    "gfx950": {"MemUnitStalled", "BANDWIDTH_EA", "FETCH_SIZE"},
}
SINCE_7_0 = ("gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153")


@cache
def amd_counters():
    text = (REFERENCE / "data/counter-definitions/sdk-yaml-7.0/counter_defs.yaml").read_text()
    return yaml.load(text, yaml.CSafeLoader)["rocprofiler-sdk"]["counters"]


@needs_reference
@pytest.mark.parametrize(
    "architecture", [name for name in (*ARCHITECTURES, "gfx11", "gfx12") if name not in SINCE_7_0]
)
def test_everything_in_amds_file_is_built_in_and_differs_only_where_documented(architecture):
    catalogue = load_catalogue(architecture)
    compared, different = 0, set()
    for counter in amd_counters():
        for entry in counter["definitions"]:
            if architecture in entry["architectures"]:
                ours = catalogue[counter["name"]]
                formula = entry.get("expression", "").replace(" ", "") or None
                if (ours.block, ours.event, ours.expression) != (
                    entry.get("block"),
                    entry.get("event"),
                    formula,
                ):
                    different.add(ours.name)
                assert ours.description != counter["description"]
                compared += 1
    assert compared > 40
    assert different == CORRECTED.get(architecture, set())


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_name_is_sound_and_described(architecture):
    catalogue = load_catalogue(architecture)
    for name, definition in catalogue.items():
        assert catalogue.resolve(name) == name
        assert definition.unit
        assert len(definition.description.split()) >= 3
        assert definition.description.endswith(".")


@pytest.mark.parametrize("name", ["Wavefronts", "VALUInsts", "FetchSize", "L2CacheHit", "GPUBusy"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_legacy_names_exist_everywhere(architecture, name):
    assert load_catalogue(architecture).slots(name)


def test_fetch_size_of_rdna_4_has_reads_of_256_bytes_and_takes_one_pass():
    catalogue = load_catalogue("gfx1201")
    [only] = group_counters(catalogue, [["FETCH_SIZE"]]).groups
    assert [(slot.block, slot.event) for slot in only.slots] == [
        ("GL2C", id_) for id_ in (146, 147, 148, 149)
    ]
    reads = {slot.key: Values((INSTANCE,), np.array([[1024.0, 2048.0]])) for slot in only.slots}
    assert evaluate(catalogue, "FETCH_SIZE", reads, {}, dispatches=1).data == [3 * (32 + 64 + 128 + 256)]


@pytest.mark.parametrize(
    ("architecture", "name", "events"),
    [
        ("gfx906", "FETCH_SIZE", {"TCC": [42, 41, 268, 267]}),
        ("gfx950", "ValuPipeIssueUtil", {"SQ": [120], "GRBM": [2]}),
        ("gfx942", "LdsUtil", {"SQ": [131], "GRBM": [2]}),
        ("gfx1103", "VALUBusy", {"SQ": [103], "GRBM": [2]}),
        ("gfx1150", "SPI_CSN_WAVE", {"SPI": [50]}),
        ("gfx1151", "SQ_WAVES", {"SQ": [4]}),
        ("gfx1152", "WGPUtilization", {"SQG": [16, 15]}),
        ("gfx1153", "GL1C_REQ_READ_128B_sum", {"GL1C": [22]}),
        ("gfx1200", "L0CacheHit", {"TCP": [17, 9]}),
        ("gfx1201", "VALUBusy", {"SQ": [99], "GRBM": [2]}),
        ("gfx1201", "OccupancyPercent", {"SQ": [24], "GRBM": [2]}),
        ("gfx1201", "SQC_ICACHE_MISSES", {"SQ": [303]}),
    ],
)
def test_names_that_amd_added_after_rocm_7_0_take_one_pass(architecture, name, events):
    [only] = group_counters(load_catalogue(architecture), [[name]]).groups
    expected = [(block, event) for block, ids in events.items() for event in ids]
    assert [(slot.block, slot.event) for slot in only.slots] == expected


def test_the_table_of_counters_answers_the_gate_and_the_simulator_apart():
    answers = {name: (row.repeats, row.fidelity) for name, row in COUNTERS.items()}
    assert answers["SQ_WAVES"] == (True, "exact")
    assert answers["TCP_TCC_WRITE_REQ"] == (False, "exact")
    assert answers["TCP_TOTAL_CACHE_ACCESSES"] == (True, "modelled")
    assert answers["SQ_INSTS_VEC32_LEVEL_LDS"] == answers["GRBM_COUNT"] == (False, None)
    assert [COUNTERS["TCC_HIT"].event_on(chip) for chip in ("gfx941", "gfx950", "gfx1100")] == [17, 21, None]


def test_loading_and_planning_import_no_large_library():
    program = (
        "import sys\n"
        "from rocprofpy.metrics._catalogue import load_catalogue\n"
        "from rocprofpy.metrics._grouping import group_counters\n"
        "import rocprofpy.run.inputs._reader\n"
        "group_counters(load_catalogue('gfx942', inline=['X=SQ_WAVES*2']), [['X', 'FetchSize']])\n"
        "print([name for name in ('numpy', 'yaml') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("sq_waves", "SQ_WAVES"),
        (" fetchsize ", "FetchSize"),
        ("tcc_hit[03]", "TCC_HIT[3]"),
        ("TCC_HIT[127]", "TCC_HIT[127]"),
        ("TCC_HIT_SUM", "TCC_HIT_sum"),
        ("grbm_count_MAX", "GRBM_COUNT_max"),
        ("sq_level_waves_accum", "SQ_LEVEL_WAVES_ACCUM"),
        ("sq:04", "SQ:4"),
        ("tcc:17[2]", "TCC:17[2]"),
        ("LdsBankConflict", "LdsBankConflict"),
        ("LDSBankConflict", "LDSBankConflict"),
        ("simd_count", "simd_count"),
    ],
)
def test_resolve(gfx942, typed, canonical):
    assert gfx942.resolve(typed) == canonical
    assert gfx942.describe(canonical).name == canonical


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("SQ_WAVE", "Did you mean SQ_WAVES"),
        ("TCC_EA_RDREQ[2]", r"exists on gfx900, gfx906, gfx908, gfx90a\. Did you mean TCC_EA0_RDREQ\[2\]"),
        ("GL2C_HIT", "exists on gfx1010"),
        ("zzz", "list-counters"),
        ("ldsbankconflict", "could be LdsBankConflict or LDSBankConflict"),
        ("TCC_HIT[128]", "go up to 127"),
        ("TCC_HIT_sum[1]", "only a hardware counter has instances"),
        ("TCC_HIT_ACCUM", "no counter or metric"),
        ("XYZ:4", "no block 'XYZ'"),
        ("SQ:516", "go up to 511"),
        ("", "no counter or metric"),
    ],
)
def test_resolve_says_what_is_wrong(gfx942, typed, message):
    with pytest.raises(RocprofpyError, match=message):
        gfx942.resolve(typed)


def test_an_instance_a_sum_and_a_raw_event_share_the_counters_slot(gfx942):
    for name in ("TCC_HIT", "TCC_HIT[3]", "TCC_HIT_sum", "TCC:17"):
        assert gfx942.slots(name) == (Slot("TCC_HIT", "TCC", 17),)


@pytest.mark.parametrize(
    ("architecture", "event"),
    [("gfx908", 158), ("gfx90a", 185), ("gfx942", 184), ("gfx950", 200), ("gfx1100", 1)],
)
def test_an_accumulation_is_the_level_counter_and_then_the_accumulator(architecture, event):
    level, accumulator = load_catalogue(architecture).slots("SQ_INST_LEVEL_LDS_ACCUM")
    assert level.key == "SQ_INST_LEVEL_LDS"
    assert accumulator == Slot("SQ_INST_LEVEL_LDS_ACCUM", "SQ", event)


def test_explain_goes_down_to_hardware_counters(gfx90a):
    assert gfx90a.explain("aggsyscycles").splitlines() == [
        "AggSysCycles = reduce(GRBM_GUI_ACTIVE,max)*CU_NUM",
        "  GRBM_GUI_ACTIVE: block GRBM, event 2",
        "  CU_NUM = simd_count/simd_per_cu",
        "    simd_count: a property of the GPU",
        "    simd_per_cu: a property of the GPU",
    ]


def test_the_stored_form_is_frozen():
    stored = [
        {"name": "HIT", "description": "Hits.", "unit": "requests", "block": "TCC", "event": 0},
        {"name": "Twice", "expression": "HIT[1]*2*num_xcc"},
    ]
    catalogue = Catalogue.from_json("gfx90a", [*stored, {"name": "Unused", "expression": "1"}])
    assert catalogue.to_json(["Twice"]) == stored
    assert catalogue.slots("Twice") == (Slot("HIT", "TCC", 0),)


@pytest.mark.parametrize("architecture", ["gfx908", "gfx950", "gfx1030"])
def test_each_name_needs_the_same_slots_once_stored(architecture):
    catalogue = load_catalogue(architecture)
    for name in [*catalogue, "SQ:4", "SQ:500", "TA_TA_BUSY[3]"]:
        restored = Catalogue.from_json(architecture, json.loads(json.dumps(catalogue.to_json([name]))))
        assert restored.slots(name) == catalogue.slots(name)
        assert restored.explain(name) == catalogue.explain(name)


def test_blocks():
    blocks = ("SQ", "SPI", "TCC", "TCA", "TCP", "TA", "TD", "GRBM", "CPC", "CPF")
    assert [slots_per_pass("gfx942", block) for block in blocks] == [8, 6, 4, 4, 4, 2, 2, 2, 2, 2]
    assert block_dimensions("gfx90a", "SQ") == ("DIMENSION_INSTANCE", "DIMENSION_SHADER_ENGINE")
    assert block_dimensions("gfx942", "TCC") == ("DIMENSION_XCC", "DIMENSION_INSTANCE")
    assert block_dimensions("gfx1100", "SQ")[-2:] == ("DIMENSION_SHADER_ARRAY", "DIMENSION_WGP")


def test_record_ids():
    coordinates = {"DIMENSION_XCC": 7, "DIMENSION_SHADER_ENGINE": 3, "DIMENSION_INSTANCE": 63}
    record_id = encode_record_id(0xABCD, coordinates)
    assert record_id == 0xABCD << 48 | 63 << 36 | 3 << 12 | 7
    with pytest.raises(ValueError, match="6 bits"):
        encode_record_id(1, {"DIMENSION_INSTANCE": 64})


@needs_reference
def test_record_ids_equal_those_that_rocprofv3_wrote():
    results = json.loads((REFERENCE / "rocprofv3-output/pmc/out_results.json").read_text())
    instances = results["rocprofiler-sdk-tool"][0]["counters"][0]["instances"]
    assert len(instances) == 8
    for instance in instances:
        coordinates = {entry["dimension_name"]: entry["index"] for entry in instance["dimensions"]}
        assert encode_record_id(instance["counter_id"], coordinates) == instance["instance_id"]
