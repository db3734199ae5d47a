"""Samples as hardware writes them, put into a capture by hand: stalls, late addresses and reused slots."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocprofpy.capture._code_addresses import CodeAddresses
from rocprofpy.capture._history import History
from rocprofpy.capture._reader import read_capture
from rocprofpy.hsa.pyhsa import _records
from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA, conform
from rocprofpy.results._selection import Selection, select

KEY = 3 << 32 | 7
VALID, ISSUED, ERROR = 1, 2, 1 << 26
WAITCNT, BARRIER_WAIT, NO_INST, LDS = 2 << 7, 4 << 7, 13 << 3, 4 << 3


class Capture:
    def __init__(self, folder, architecture="gfx942"):
        self.folder = shutil.copytree(
            Path(__file__).with_name("samples") / "v1/device_capture", folder / "own"
        )
        self.process = self.folder / "pass-1/process-1"
        for path in self.process.glob("device-0.*"):
            path.unlink()
        agents = json.loads((self.folder / "agents.json").read_text())
        agents[1]["architecture"] = architecture
        (self.folder / "agents.json").write_text(json.dumps(agents))
        manifest = json.loads((self.folder / "capture.json").read_text())
        (self.folder / "capture.json").write_text(
            json.dumps(manifest | {"contents": [], "device_counters": []})
        )
        profile = read_capture(self.folder)
        self.dispatches = profile.dispatches.to_dicts()
        self.code = profile.processes[0].code_objects.row(0, named=True)
        sampling = {"method": "stochastic", "unit": "cycles", "interval": 256, "refusals": {}}
        (self.process / "pc_sampling.json").write_text(json.dumps(sampling))

    def write(self, kind, record, rows):
        header = _records.stream_header_t(_records.STREAM_MAGIC.encode(), 1, len(bytes(record())), len(rows))
        content = b"".join([bytes(header), *(bytes(record(**row)) for row in rows)])
        (self.process / f"{kind}-1-1.bin").write_bytes(content)

    def read(self, keys, samples):
        self.write("packet_keys", _records.packet_key_record_t, [{"key": KEY} | own for own in keys])
        usual = {"key": KEY, "pc": self.code["load_base"] + 64, "time": self.dispatches[0]["start_ns"]}
        self.write("pc_samples", _records.pc_sample_record_t, [usual | own for own in samples])
        return read_capture(self.folder)

    def first_sent(self):
        return [{"sent_at": self.dispatches[0]["start_ns"] - 10, "dispatch_id": 1}]


def test_stall_reasons_are_counted_only_for_waves_that_did_not_issue(tmp_path):
    capture = Capture(tmp_path)
    snapshots = [VALID | WAITCNT | NO_INST] * 3 + [VALID | BARRIER_WAIT, VALID | ISSUED | LDS | 7 << 7]
    unusable = [{"snapshot": WAITCNT}, {"snapshot": VALID | ERROR | 1 << 7}, {"snapshot": VALID, "time": 0}]
    place = {"hardware_ids": 5 | 2 << 4 | 9 << 8 | 3 << 13, "wave_and_chiplet": 1 | 6 << 8, "snapshot_1": 20}
    profile = capture.read(capture.first_sent(), [place | {"snapshot": own} for own in snapshots] + unusable)
    assert profile.instruction_counter_names == ["Samples", "Stalled_BARRIER_WAIT", "Stalled_WAITCNT"]
    totals = profile.processes[0].instruction_totals()
    assert dict(totals["counter", "value"].iter_rows()) == {
        "Samples": 5,
        "Stalled_BARRIER_WAIT": 1,
        "Stalled_WAITCNT": 3,
    }
    (table,) = profile.processes[0].pc_sample_batches()
    assert table["instruction_type", "stall_reason"].rows()[2:] == [
        ("NO_INST", "WAITCNT"),
        ("VALU", "BARRIER_WAIT"),
        ("LDS", "NONE"),
    ]
    where = "wave_id", "simd_id", "cu_or_wgp_id", "shader_engine_id", "wave_in_group", "chiplet", "wave_count"
    assert table[where].row(0) == (5, 2, 9, 3, 1, 6, 20)


@pytest.mark.parametrize(("architecture", "offset"), [("gfx942", 64), ("gfx950", 56)])
def test_only_gfx950_marks_an_address_as_late(tmp_path, architecture, offset):
    capture = Capture(tmp_path, architecture)
    profile = capture.read(capture.first_sent(), [{"snapshot": VALID, "snapshot_1": 1 << 31}])
    assert set(profile.instruction_counts["offset"]) == {offset}


def test_a_slot_belongs_to_the_kernel_that_was_running_and_a_pause_has_no_samples(tmp_path):
    capture = Capture(tmp_path)
    first, second, *_ = capture.dispatches
    paused_at = second["end_ns"] + 10**9
    keys = [
        *capture.first_sent(),
        {"sent_at": first["start_ns"] + 1, "dispatch_id": 2},  # while the first still ran
        {"sent_at": paused_at},
    ]
    times = [
        first["start_ns"] - 50,
        first["end_ns"],
        second["start_ns"],
        second["end_ns"] + 50,
        paused_at + 5,
    ]
    samples = [{"time": time} for time in times] + [{"key": KEY + 1, "pc": 4096}]
    profile = capture.read(keys, [own | {"snapshot": VALID | ISSUED} for own in samples])
    (table,) = profile.processes[0].pc_sample_batches()
    assert table["dispatch_id", "code_object_id", "offset"].rows() == [
        *[(1, 1, 64), (1, 1, 64), (2, 1, 64), (2, 1, 64)],
        (None, None, 4096),
    ]
    assert select(profile, Selection(gpus=[0])).instruction_counts["value"].sum() == 4


@pytest.mark.parametrize("name", ["pc_sampling.json", "pc_samples-1-1.bin", "packet_keys-1-1.bin"])
def test_damage_costs_only_the_samples(tmp_path, name):
    capture = Capture(tmp_path)
    capture.read(capture.first_sent(), [{"snapshot": VALID}])
    (capture.process / name).write_bytes(b"?" * 100)
    profile = read_capture(capture.folder)
    assert profile.partial
    assert [loss for loss in profile.losses if name in loss]
    assert profile.dispatches.to_dicts() == capture.dispatches
    assert profile.instruction_counts["dispatch_id"].count() == 0


def test_an_address_belongs_to_the_code_that_was_loaded_there_at_the_time():
    loads = {
        "code_object_id": [1, 2, 3],
        "load_base": [0x1000, 0x1800, 0x5000],
        "load_size": [0x1000, 0x1000, 0x1000],
        "load_delta": [0x1000, 0x1800, 0x4000],
        "loaded_ns": [10, 30, 10],
        "unloaded_ns": [20, None, None],
    }
    code = CodeAddresses(conform(pl.DataFrame(loads), CODE_OBJECT_SCHEMA))
    addresses = np.array([0x1900, 0x1900, 0x1900, 0x1000, 0x5000, 0x6000], np.uint64)
    assert code.places(addresses, np.array([15, 25, 35, 35, 35, 35])).rows() == [
        *[(1, 0x900), (None, 0x1900), (2, 0x100)],
        *[(None, 0x1000), (3, 0x1000), (None, 0x6000)],
    ]


moments = st.tuples(st.integers(0, 4), st.integers(0, 30))


@given(st.lists(moments, unique=True), st.lists(moments))
def test_a_history_gives_the_latest_span_that_has_begun(spans, questions):
    def columns(pairs):
        return np.array([key for key, _ in pairs], np.uint64), np.array([time for _, time in pairs], np.int64)

    def expected(key, time):
        since = max((since for own, since in spans if own == key and since <= time), default=-9)
        return spans.index((key, since)) if time <= since + 5 else -1

    keys, since = columns(spans)
    found = History(keys, since, since + 5).find(*columns(questions))
    assert found.tolist() == [expected(*question) for question in questions]


def test_a_process_that_was_never_collecting(tmp_path):
    capture = Capture(tmp_path)
    unrecorded = [{"sent_at": capture.dispatches[0]["start_ns"] - 10}]
    assert capture.read(unrecorded, [{"snapshot": VALID}]).instruction_counts.is_empty()
    assert [own for own in capture.read(unrecorded, []).warnings if "No PC sample was taken" in own]


@given(st.binary(min_size=128, max_size=128), st.binary(min_size=64, max_size=64))
@settings(max_examples=15)
def test_records_of_any_content_can_be_read(tmp_path_factory, samples, keys):
    capture = Capture(tmp_path_factory.mktemp("any"))
    capture.read(capture.first_sent() * 2, [{"snapshot": VALID}] * 3)
    for kind, content in ("pc_samples", samples), ("packet_keys", keys):
        path = capture.process / f"{kind}-1-1.bin"
        path.write_bytes(path.read_bytes()[: -len(content)] + content)
    (process,) = read_capture(capture.folder).processes
    counted = process.instruction_totals().filter(counter="Samples")["value"].sum()
    assert counted == sum(map(len, process.pc_sample_batches())) <= 3
