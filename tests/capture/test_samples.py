"""A capture of each released version opens whole. The samples and these values never change."""

import json
import os
import shutil
from pathlib import Path

import pytest

import rocprofpy
from rocprofpy.hsa.pyhsa._records import CAPTURE_VERSION

SAMPLES = Path(__file__).with_name("samples")


def sample(name):
    result = rocprofpy.load(SAMPLES / "v1" / f"{name}_capture")
    assert (result.partial, result.warnings, result.device) == (False, [], "virtual")
    return result


def test_there_is_a_sample_of_every_version():
    assert {path.name for path in SAMPLES.iterdir()} == {f"v{n + 1}" for n in range(CAPTURE_VERSION)}


def test_two_passes_and_every_trace(tmp_path):
    result = sample("passes")
    assert result.counters.drop("process_id", "process_key").rows() == [
        (1, "count_items", 3, 3, 0, 3, 2),
        (2, "empty", 5, 0, 0, 0, 0),
    ]
    assert result.dispatches.select("grid_x", "range_path").rows() == [(192, "outer"), (320, None)]
    assert result.dispatches.select("start_ns", "end_ns").row(0) == (4185974697072, 4185974739092)
    launches = result.dispatches.join(result.events("hsa_api"), "correlation_id")
    assert launches["name"].to_list() == ["hsa_signal_store_screlease"] * 2
    assert result.events("marker_api")["name"].to_list() == ["outer"]
    assert result.events("memory_copy")["bytes"].to_list() == [1024]
    assert result.events("memory_allocation")["bytes"].to_list() == [4096, 4096]
    [stored] = result.processes[0].code_objects["path"]
    assert Path(os.fsdecode(stored)).read_bytes().startswith(b"\x7fELF")
    assert len(result.write(tmp_path, "csv json pftrace rocpd rdf html")) == 14


def test_device_wide_counters():
    assert sample("device").device_counters["SQ_WAVES"].sum() == 8


def test_a_session():
    result = sample("session")
    assert result.counters.drop("process_id", "process_key").rows() == [(3, "count_items", 7)]
    assert result.events("marker_api")["name"].to_list() == ["mine"]


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    manifest = shutil.copytree(SAMPLES / "v1/device_capture", tmp_path / "copy") / "capture.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": CAPTURE_VERSION + 1}))
    with pytest.raises(rocprofpy.RocprofpyError, match="Upgrade rocprofpy"):
        rocprofpy.load(manifest.parent)
