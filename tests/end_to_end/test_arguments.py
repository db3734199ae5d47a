"""The arguments, results and sizes of HIP's calls."""

import polars as pl
import pytest
from support.outputs import sql
from support.perfetto import query

from rocprofpy._loading import load


@pytest.fixture
def program(runtime):
    return runtime.hip_program("hip_calls.hip")


def calls_of(profile, kind="hip_api"):
    """Each call as a row, with its arguments as a dictionary."""
    calls = {row["correlation_id"]: row | {"args": {}} for row in profile.events(kind).rows(named=True)}
    for own in profile.arguments(kind).rows(named=True):
        calls[own["correlation_id"]]["args"][own["name"]] = own["value"]
    return list(calls.values())


def test_arguments_results_and_sizes_reach_each_format(profiler, program):
    result = profiler.run("--hip-trace -f json rocpd pftrace csv-wide", program, "arguments")
    device, host, stream = result.stdout.split()
    listed = calls_of(result.profile())
    calls = {call["name"]: call for call in listed}
    copy = {"dst": device, "src": host, "sizeBytes": "1000", "kind": "HostToDevice", "stream": stream}
    assert calls["hipMemcpyAsync"]["args"] == copy
    assert calls["hipMalloc"]["args"]["*ptr"] == device
    assert calls["hipMemsetD32Async"]["args"]["value"] == "-7"
    assert calls["hipMemset3DAsync"]["args"] == {
        "pitchedDevPtr": f"{{ptr={device}, pitch=64, xsize=16, ysize=4}}",
        "value": "1",
        "extent": "{width=16, height=4, depth=2}",
        "stream": stream,
    }
    assert "extent={width=16, height=4, depth=3}, kind=1}" in calls["hipMemcpy3D"]["args"]["p"]
    launch = calls["hipLaunchKernel"]["args"]
    shape = launch["numBlocks"], launch["dimBlocks"], launch["sharedMemBytes"], launch["stream"]
    assert shape == ("{z=4, y=3, x=2}", "{z=7, y=6, x=5}", "128", stream)
    assert calls["hipCreateChannelDesc"]["args"] == {"x": "8", "y": "16", "z": "0", "w": "0", "f": "2"}
    assert "_Z5storePii" in [call["args"].get("deviceName") for call in listed]
    sizes = {name: call["bytes"] for name, call in calls.items() if call["bytes"] is not None}
    assert sizes == {
        **{"hipMalloc": 4096, "hipMemcpyAsync": 1000, "hipMemcpy2DAsync": 24 * 5},
        **{"hipMemsetD32Async": 40, "hipMemset3DAsync": 16 * 4 * 2, "hipMemcpy3D": 16 * 4 * 3},
    }
    assert {
        row["Function"]: int(row["Bytes"]) for row in result.rows("hip_api_wide") if row["Bytes"]
    } == sizes

    [record] = [own for own in result.json()[0]["buffer_records"]["hip_api"] if own["bytes"] == 1000]
    assert [own["type"] for own in record["args"]] == ["Pv", "PKv", "m", "13hipMemcpyKind", "P12ihipStream_t"]
    assert ({own["name"]: own["value"] for own in record["args"]}, record["retval"]) == (
        copy,
        {"uint64_t_retval": 0},
    )
    of_calls = "select a.name, a.value from region_args a join regions r using (id)"
    assert dict(sql(result.folder / "out_results.db", f"{of_calls} where r.name = 'hipMemcpyAsync'")) == copy
    [drawn] = query(
        (result.folder / "out_results.pftrace").read_bytes(),
        "select key, display_value from slice join args using (arg_set_id) where name = 'hipMemcpyAsync'",
    )
    shown = {row["key"].removeprefix("debug."): row["display_value"] for row in drawn}
    expected = {
        "dst": device,
        "arg_kind": "HostToDevice",
        "sizeBytes": "1000",
        "bytes": "1000",
        "result": "0",
    }
    assert shown.items() >= expected.items()

    for name in "out_results.json", "out_results.db":
        again = load([result.folder / name])
        assert again.arguments().drop("process_key").equals(result.profile().arguments().drop("process_key"))
        assert again.events("hip_api")["result", "bytes"].equals(
            result.profile().events("hip_api")["result", "bytes"]
        )


def test_a_call_with_bad_arguments_returns_what_it_does_untraced(profiler, program):
    untraced = profiler.run("--kernel-trace", program, "mistakes")  # which has no interposer
    result = profiler.run("--hip-runtime-trace", program, "mistakes")
    assert result.stdout == untraced.stdout
    calls = calls_of(result.profile())[1:]
    assert [f"{call['name']} {call['result']}" for call in calls] == result.stdout.splitlines()
    assert [call["name"] for call in calls if not call["result"]] == ["hipConfigureCall"]
    unmapped, at_the_edge, endless = (call["args"]["kname"] for call in calls if "kname" in call["args"])
    assert (unmapped, at_the_edge, endless) == (calls[-2]["args"]["func"], "edge", "x" * 2048 + "...")
    assert calls[0]["args"] == {"ptr": "(null)", "size": "16", "*ptr": "(null)"}
    assert (calls[3]["args"], calls[3]["bytes"]) == ({"p": "(null)"}, None)


def test_arguments_can_be_left_out(profiler, system_runtime):
    program = system_runtime.hip_program("hip_calls.hip")
    profile = profiler.run("--hip-trace --no-call-arguments", program).profile()
    assert profile.arguments().is_empty()
    assert profile.events("hip_api").filter(pl.col("name") == "hipMalloc")["result", "bytes"].rows() == [
        (None, None)
    ]
