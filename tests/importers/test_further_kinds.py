"""Each kind of record comes back from the formats that can be read."""

import pytest
from support.profiles import RARE_EVENTS, full_profile

from rocprofpy._loading import load
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import find_writers, write_all

NOT_IN_CSV = ("result", "bytes", "correlation_id")


@pytest.mark.parametrize("form", ["csv", "json", "rocpd"])
def test_the_rarer_kinds_of_record_come_back(form, tmp_path):
    written = full_profile(rare=True)
    assert not write_all(written, find_writers([form]), OutputFiles(tmp_path / "out"))
    read = load(tmp_path)
    assert read.events("memory_allocation")["name"].equals(written.events("memory_allocation")["name"])
    for kind in set(RARE_EVENTS) - ({"hip_event"} if form == "csv" else set()):
        left_out = "process_key", "process_id", *(NOT_IN_CSV if form == "csv" else ())
        ours, theirs = (own.events(kind).drop(left_out, strict=False) for own in (written, read))
        assert theirs.rows(named=True) == ours.rows(named=True), kind
