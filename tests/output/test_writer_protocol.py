import errno
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from support.outputs import FORMATS
from support.profiles import SAXPY, full_profile
from support.rocm import ROOT

from rocprofpy.commands._writing import write_outputs
from rocprofpy.output import OutputFiles


def test_a_file_appears_only_once_it_is_whole(tmp_path):
    files = OutputFiles(tmp_path / "out")
    with files.open("a.txt") as file:
        file.write(b"half")
        file.flush()
        assert list(tmp_path.glob("out*")) == []
    assert files.written == list(tmp_path.iterdir()) == [tmp_path / "out_a.txt"]


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "rdf"])
def test_a_writer_that_fails_midway_leaves_no_half_file_and_the_next_still_runs(parse, tmp_path, name):
    profile = full_profile()
    (process,) = profile.processes

    def batches():
        yield next(process.batches())
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    failing = replace(profile, processes=[replace(process, read_batches=batches)])
    written, (failure,) = write_outputs(failing, parse("-f", name, "rdf"), tmp_path / "out")
    assert failure.startswith(f"The {name} output could not be written")
    assert "No space left" in failure
    assert sorted(written) == sorted(tmp_path.iterdir())
    assert [path.name for path in written if not path.name.endswith("_info.csv")] == ["out_results.rdf"]


def test_the_example_writer_installs_and_runs(profiler, programs, tmp_path):
    target = tmp_path / "site"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target]
    subprocess.run([*install, ROOT / "examples" / "writer"], check=True)
    path = os.pathsep.join(filter(None, [str(target), os.environ.get("PYTHONPATH")]))

    result = profiler.run(
        "--marker-trace --kernel-trace -f folded csv",
        *programs["hip"],
        "all",
        "a;b",
        env={"PYTHONPATH": path},
    )
    time = sum(end - start for start, end in result.intervals())
    stacks = (result.folder / "out_stacks.folded").read_text().splitlines()
    assert f"{profiler.device} GPU;all;a b;{SAXPY} {time}" in stacks
    assert "out_stacks.folded" in result.stderr
