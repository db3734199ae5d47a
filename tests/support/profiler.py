"""Runs the real command, as a user would, and reads what it wrote."""

import csv
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from rocprofpy.capture._reader import read_capture

COMMAND = [sys.executable, "-m", "rocprofpy"]
TIMEOUT = 120


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    folder: Path

    def rows(self, kind):
        with (self.folder / f"out_{kind}.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def json(self):
        return json.loads((self.folder / "out_results.json").read_text())["rocprofiler-sdk-tool"]

    def kernels(self, kind="kernel_trace"):
        """Without the copy and fill kernels that HIP launches by itself, which vary with its version."""
        return [row for row in self.rows(kind) if not row["Kernel_Name"].startswith("__amd_rocclr")]

    def counter(self, name="SQ_WAVES"):
        rows = [row for row in self.kernels("counter_collection") if row["Counter_Name"] == name]
        return [float(row["Counter_Value"]) if row["Counter_Value"] else None for row in rows]

    def intervals(self):
        return sorted((int(row["Start_Timestamp"]), int(row["End_Timestamp"])) for row in self.kernels())

    def wave_size(self):
        return int(self.rows("agent_info")[-1]["Wave_Front_Size"])

    def profile(self):
        return read_capture(self.folder / "out_capture")

    def run_info(self):
        return {row["Name"]: row["Value"] for row in self.rows("run_info")}


class Profiler:
    def __init__(self, folder, device):
        self.folder = folder
        self.device = device
        self.entry = COMMAND
        self._runs = 0

    def use_probe(self, library):
        """In place of the one that is installed."""
        script = (
            "import pathlib, rocprofpy.cli, rocprofpy.hsa.shim._environment as shim;"
            f"shim.PROBE = pathlib.Path({str(library)!r}); rocprofpy.cli.main()"
        )
        self.entry = [sys.executable, "-c", script]

    def command(self, *arguments, env=None, **options):
        """Any subcommand, run in the test's folder."""
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        ended = subprocess.run(
            [*self.entry, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=TIMEOUT,
            **options,
        )
        assert "Traceback" not in ended.stderr, ended.stderr
        return Result(ended.returncode, ended.stdout, ended.stderr, self.folder)

    def arguments(self, options, program):
        """A run into a new folder, with the prefix `out`. CSV alone, unless the options say otherwise."""
        self._runs += 1
        folder = self.folder / f"run{self._runs}"
        options = options.split() if isinstance(options, str) else options
        formats = [] if "-f" in options else ["-f", "csv"]
        common = ["run", "--device", self.device, "-d", folder, "-o", "out", *formats]
        return folder, [str(word) for word in (*common, *options, "--", *program)]

    def run(self, options, *program, status=0, **process_options):
        folder, arguments = self.arguments(options, program)
        result = self.command(*arguments, **process_options)
        assert result.status == status, result.stdout + result.stderr
        result.folder = folder
        return result

    def start(self, options, *program, **process_options):
        """Returns once the program has printed its first line."""
        folder, arguments = self.arguments(options, program)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([*self.entry, *arguments], text=True, **(pipes | process_options))
        assert process.stdout.readline() == "ready\n"
        return process, folder


def overlapping(intervals):
    """How many of these sorted (start, end) begin before an earlier one has ended."""
    count, latest = 0, 0
    for start, end in intervals:
        count += start < latest
        latest = max(latest, end)
    return count
