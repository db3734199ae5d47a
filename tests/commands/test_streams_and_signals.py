"""A message that cannot be printed ends no work, and an interruption leaves nothing half written."""

import os
import signal
import subprocess
import sys

import pytest
from support.profiler import COMMAND
from support.rocm import ROOT

STORED = ROOT / "tests/capture/samples/v1/passes_capture"
STALLING_WRITER = """if True:
    import time, rocprofpy.cli, rocprofpy.output._json as json
    def write(self, profile, files):
        with files.open("results.json"):
            print("writing", flush=True)
            time.sleep(60)
    json.JsonWriter.write = write
    rocprofpy.cli.main()
"""


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_a_closed_pipe_changes_neither_files_nor_verdict(tmp_path, closed_pipe):
    check = [*COMMAND, "check", STORED, "--baseline", STORED, "--junit", "j.xml"]
    assert subprocess.run(check, cwd=tmp_path, stdout=closed_pipe, stderr=closed_pipe).returncode == 0
    assert "<testsuite" in (tmp_path / "j.xml").read_text()


def test_output_that_is_lost_on_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        listing = [*COMMAND, "list-agents", "--device", "virtual", "--json"]
        ended = subprocess.run(listing, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 2
    assert ended.stderr == "rocprofpy: error: Cannot write to standard output: No space left on device.\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_an_interrupted_report_clears_up_and_names_its_command(tmp_path, number):
    (tmp_path / "run").symlink_to(STORED)
    command = [sys.executable, "-c", STALLING_WRITER, "report", "run", "-f", "json", "-d", "out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    report = subprocess.Popen(command, cwd=tmp_path, text=True, **pipes)
    assert report.stdout.readline() == "writing\n"
    report.send_signal(number)
    assert report.communicate()[1].endswith("To start again: rocprofpy report run -f json -d out\n")
    assert (report.returncode, list((tmp_path / "out").iterdir())) == (128 + number, [])


def test_an_error_keeps_its_lines_and_sends_the_terminal_nothing_else(cli):
    assert (
        cli("report", "one\n\x1b[2J", status=2).stderr == "rocprofpy: error: one\n\\x1b[2J does not exist.\n"
    )
