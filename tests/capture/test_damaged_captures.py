"""Captures that are cut short or damaged."""

import random
import shutil
from pathlib import Path

import pytest

import rocprofpy

SAMPLES = Path(__file__).with_name("samples") / "v1"
HEADER_BYTES, RECORD_BYTES = 64, 64


def test_a_capture_that_is_cut_short_gives_what_is_left(profiler):
    capture = shutil.copytree(SAMPLES / "passes_capture", profiler.folder / "capture")
    for dispatches in capture.rglob("dispatches.bin"):
        dispatches.write_bytes(dispatches.read_bytes()[: HEADER_BYTES + RECORD_BYTES + 9])
    ended = profiler.command("report", capture, "-f", "csv", "-d", ".", "-o", "out")
    assert (ended.status, ended.counter()) == (0, [3])
    assert "dispatches.bin is cut short by 1 records" in ended.stderr


def what_is_said(capture):
    """After reading every table. Any error but our own fails the test."""
    try:
        result = rocprofpy.load(capture)
        tables = [result.dispatches, result.counters, result.device_counters, result.device_totals]
        assert all(table.width for table in [*tables, *map(result.events, result.traces)])
    except rocprofpy.RocprofpyError as error:
        return str(error)
    return " ".join(result.warnings)


def each_file(name, folder):
    """In a copy, which is put right again after each."""
    capture = shutil.copytree(SAMPLES / name, folder / name)
    for path in sorted(capture.rglob("*.*")):
        content = path.read_bytes()
        yield capture, path, content, len(content.rstrip(b"\0"))
        path.write_bytes(content)


@pytest.mark.parametrize("name", ["passes_capture", "device_capture", "session_capture"])
def test_a_file_that_is_halved_is_named(name, tmp_path):
    for capture, path, content, used in each_file(name, tmp_path):
        path.write_bytes(content[: used // 2])
        assert path.name in what_is_said(capture)
        path.unlink()
        what_is_said(capture)


@pytest.mark.parametrize("name", ["passes_capture", "device_capture", "session_capture"])
def test_scrambled_bytes_give_results_or_a_message(name, tmp_path):
    chance, messages = random.Random(name), set()
    for capture, path, content, used in each_file(name, tmp_path):
        for attempt in range(8):
            scrambled = bytearray(content)
            for _ in range(1 + attempt % 4 * 4 * (path.suffix == ".bin")):
                scrambled[chance.randrange(used)] = chance.choice([chance.randrange(256), *b"09a"])
            path.write_bytes(scrambled)
            messages.add(what_is_said(capture))
    assert any("damaged" in message for message in messages)
