"""A Triton kernel that is written in a notebook has its text in no file."""

import linecache

from rocprofpy.binaries._line_tables import SourceFile
from rocprofpy.binaries._source_text import Build, read_source


def test_a_cell_is_read_from_memory_and_a_cached_file_is_not(monkeypatch, tmp_path):
    compiled, name = (f"{tmp_path}/ipykernel_{pid}/811954153.py" for pid in (1, 2))
    lines = ["def copy(x, y):\n", "    tl.store(y, tl.load(x))\n"]

    def read(modified):
        monkeypatch.setitem(linecache.cache, name, (44, modified, lines, name))
        return read_source(SourceFile(compiled.encode(), (), b"", False), [2], (), Build(0, [tmp_path]))

    assert read(modified=None).lines == {2: "    tl.store(y, tl.load(x))"}
    assert read(modified=1.0).lack == "missing"
