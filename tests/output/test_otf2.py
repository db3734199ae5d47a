"""OTF2 archives, as the format's own otf2-print reads them."""

import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.profiles import bare_profile, dispatch, full_profile, make_process, make_profile, marker

from rocprofpy._errors import RocprofpyError
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._nesting import nested_events
from rocprofpy.output._otf2 import Otf2Writer
from rocprofpy.output._writers import find_writers

EVENT = re.compile(r'^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)" <\d+>$', re.M)
LOCATION = re.compile(r'^LOCATION +(\d+) +Name: "(.*?)" <\d+>, Type: (\w+), .*Group: "(.*?)"', re.M)


def printed(path):
    ended = subprocess.run(["otf2-print", "--warnings-as-errors", "-A", path], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def slices(text):
    """Each slice as its group, location, name, start and end. Entries and exits must nest."""
    locations = {number: (group, name) for number, name, _, group in LOCATION.findall(text)}
    opened, found = defaultdict(list), []
    for event, location, time, name in EVENT.findall(text):
        if event == "ENTER":
            opened[location].append((name, int(time)))
        else:
            assert opened[location][-1][0] == name
            found.append((*locations[location], *opened[location].pop(), int(time)))
    assert not any(opened.values())
    return found


def test_every_record_is_there_with_its_times(write):
    profile = full_profile(rare=True)
    text = printed(write(profile, "-f otf2")["results.otf2"])
    found = slices(text)
    tables = [profile.dispatches.rename({"kernel_name": "name"}), *map(profile.events, profile.traces)]
    expected = [row for table in tables for row in table["name", "start_ns", "end_ns"].rows()]
    assert sorted(row[2:] for row in found) == sorted(expected)
    places = {name: location for _, location, name, *_ in found}
    assert places["hipMalloc"] == places["all"] == places["ncclAllReduce"] == "Thread 100"
    assert places["across"] == "Thread 100 (2)"  # it begins inside a launch, and ends after that
    assert places["MEMORY_COPY_HOST_TO_DEVICE"] == "Thread 100, Copy to Agent 1"
    types = {name: kind for _, name, kind, _ in LOCATION.findall(text)}
    assert types["Thread 100, Compute on Agent 1, Queue 2"] == "ACCELERATOR_STREAM"
    assert "Ticks per Seconds: 1000000000" in text
    assert re.search(r'"rccl_api".*"bytes" <\d+>; UINT64; 4000', text)


def test_processes_stay_apart_and_an_earlier_archive_is_replaced(write):
    anchor = write(full_profile(), "-f otf2")["results.otf2"]
    one = make_process([dispatch(1)], events={"marker_api": [marker("a\0b" + "c" * 10**7, 5, 1, 2)]})
    hosts = [replace(one, host={"hostname": name}) for name in ("a", "b")]
    Otf2Writer().write(make_profile(*hosts), OutputFiles(anchor.with_name("out")))
    groups = [group for group, *_ in slices(printed(anchor))]
    assert len(groups) == len(set(groups)) == 4
    assert len(list(anchor.with_suffix("").glob("*.evt"))) == 4


def test_results_without_times_give_an_archive_that_opens(write):
    assert slices(printed(write(bare_profile(), "-f otf2")["results.otf2"])) == []


def test_without_the_package_the_format_is_refused_before_the_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "otf2", None)
    with pytest.raises(RocprofpyError, match=r"pip install 'rocprofpy\[otf2\]'"):
        find_writers(["otf2"])


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 10)), min_size=1), st.booleans())
def test_any_slices_become_events_that_nest(spans, may_nest):
    starts, ends = pl.Series([start for start, _ in spans]), pl.Series([sum(span) for span in spans])
    opened, latest, ended = defaultdict(list), defaultdict(int), []
    for lane, time, row, enters in nested_events(starts, ends, may_nest=may_nest):
        assert latest[lane] <= time == (starts if enters else ends)[row]
        latest[lane] = time
        if enters:
            assert may_nest or not opened[lane]
            opened[lane].append(row)
        else:
            assert opened[lane].pop() == row
            ended.append(row)
    assert sorted(ended) == list(range(len(spans)))
