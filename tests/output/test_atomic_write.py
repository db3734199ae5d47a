"""A file is whole, or as it was before."""

import os
import signal
import subprocess
import sys

import pytest

from rocprofpy._atomic import atomic_write


@pytest.fixture
def old(tmp_path):
    path = tmp_path / ("\N{ROCKET}" * 63)
    path.write_text("old")
    return path


def test_a_failed_write_leaves_the_old_file_alone(old):
    def write():
        with atomic_write(old) as temporary:
            temporary.write_text("ha")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_script_that_a_signal_ends_leaves_no_partial_file(old, number):
    script = f"""
import os, pathlib, signal, sys
from rocprofpy._atomic import atomic_write
signal.signal({number:d}, signal.SIG_DFL)
with atomic_write(pathlib.Path(sys.argv[1])) as temporary:
    temporary.write_text("ha")
    os.kill(os.getpid(), {number:d})
"""
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == -number
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_a_link_and_the_files_mode_stay(old):
    link = old.with_name("link")
    link.symlink_to(old)
    old.chmod(0o640)
    with atomic_write(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with atomic_write(pipe) as target:
        assert target == pipe
