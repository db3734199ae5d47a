"""Launch stacks, from the program's frames to the report, Perfetto and speedscope."""

import json
import shutil
import sys

import pytest
from support.perfetto import query
from support.profiler import Profiler
from support.rocm import cached_build
from support.stacks import (
    SOURCE,
    check_python_frames,
    launch_sites,
    line_of,
    plugin,
    stacks_by_groups,
)

from rocprofpy.results._stacks import frames_in, own_stack, program_frames, stack_text


@pytest.fixture(scope="module")
def native(runtime, request, tmp_path_factory):
    """One run, whose binaries are gone by the time that anything reads it."""
    folder = tmp_path_factory.mktemp("stacks")
    binaries = [launch_sites(runtime), plugin("first", 256), plugin("other", 4096)]
    copies = [shutil.copy(binary, folder / name) for binary, name in zip(binaries, "abc", strict=True)]
    profiler = Profiler(folder, "hardware" if request.config.getoption("--hardware") else "virtual")
    options = "--launch-stacks --kernel-trace --pmc SQ_WAVES -f csv pftrace speedscope"
    result = profiler.run(options, copies[0], "./b", "./c")
    for copy in copies:
        copy.unlink()
    return result


def own(frames):
    return [(frame.name.partition("(")[0], frame.line) for frame in frames_in(own_stack(stack_text(frames)))]


def at(*comments):
    return [(comment.split()[0], line_of(comment)) for comment in comments]


def test_native_frames_have_their_functions_and_lines(native):
    stacks = stacks_by_groups(native.profile())
    assert list(map(own, stacks[1])) == [at("main step", "step loop", "launch")] * 3
    assert list(map(own, stacks[2])) == [at("main step", "step inlined", "inlined")]
    assert list(map(own, stacks[3])) == [at("main with_alloca", "with_alloca", "launch")] * 3
    assert list(map(own, stacks[5])) == [at("in_thread", "launch")]
    assert any("libamdhip64" in frame.binary for frame in stacks[1][0])


def test_a_graph_is_charged_to_the_line_that_launches_it(native):
    assert list(map(own, stacks_by_groups(native.profile())[6])) == [at("main run_graph", "run_graph")] * 2


def test_a_very_deep_stack_keeps_its_inner_frames(native):
    [frames] = stacks_by_groups(native.profile())[4]
    names = [name for name, _ in own(frames)]
    assert (names[0], set(names[1:-1]), names[-1]) == ("...", {"recurse"}, "launch")
    assert len(names) > 450


def test_libraries_that_were_unloaded_keep_their_own_names(native):
    stacks = stacks_by_groups(native.profile())
    for groups, function in (7, "first"), (8, "other"):
        [frames] = stacks[groups]
        assert [name for name, _ in own(frames)] == ["main", "through_plugin", "enter", function, "launch"]


def test_the_report_charges_calls_and_counters_to_the_users_frames(native, cli):
    groups = json.loads(cli("report", native.folder, "--group-by", "stack", "--json").stdout)["groups"]
    stack = [f"{name} ({SOURCE}:{line})" for name, line in at("main step", "step loop", "launch")]
    [row] = (group for group in groups if [text.replace("()", "") for text in group["stack"]] == stack)
    assert (row["calls"], row["totals"]["SQ_WAVES"]) == (3, 3 * 64 // native.wave_size())
    assert sum(group["calls"] for group in groups) == native.profile().dispatch_count
    site = f"launch (launch_sites.hip:{line_of('launch')}) < step:{line_of('step loop')} < main:"
    assert (
        site in cli("report", native.folder, "--group-by", "stack", "--top", 0, env={"COLUMNS": "200"}).stdout
    )


def test_a_narrow_terminal_shows_the_whole_stack_below_the_table(native, cli):
    printed = cli("report", native.folder, "--group-by", "stack", "--top", 0, env={"COLUMNS": "50"}).stdout
    assert f"< with_alloca:{line_of('with_alloca')} < main:{line_of('main with_alloca')}" in " ".join(
        printed.split()
    )


def test_perfetto_shows_the_stack_on_each_kernel(native):
    sql = (
        "select extract_arg(arg_set_id, 'debug.stack') as stack from slice where name = 'work()' order by ts"
    )
    [rows] = query((native.folder / "out_results.pftrace").read_bytes(), sql)
    assert len(rows) == len(native.kernels())
    assert rows[0]["stack"].splitlines()[-1] == f"main ({SOURCE}:{line_of('main step')})"


def test_the_flame_graph_has_each_kernel_under_its_stack(native):
    document = json.loads((native.folder / "out_results.speedscope.json").read_text())
    names = [frame["name"].partition("(")[0].partition(":")[0] for frame in document["shared"]["frames"]]
    time, launches, waves = document["profiles"]
    stacks = [[names[number] for number in sample] for sample in launches["samples"]]
    stacks = [
        [name for name in stack if name != "hipLaunchKernel"] for stack in stacks
    ]  # perhaps a tail call
    assert launches["weights"][stacks.index(["main", "step", "launch", "work"])] == 3
    dispatches = native.profile().dispatches
    assert sum(time["weights"]) == time["endValue"] == (dispatches["end_ns"] - dispatches["start_ns"]).sum()
    assert (waves["name"], waves["endValue"]) == ("SQ_WAVES", native.profile().counters["SQ_WAVES"].sum())


def test_a_traced_call_is_in_its_stack_once(profiler, runtime):
    plugins = plugin("first", 256), plugin("other", 4096)
    result = profiler.run("--launch-stacks --hip-trace", launch_sites(runtime), *plugins)
    frames = program_frames(stack_text(stacks_by_groups(result.profile())[1][0]))
    assert [frame.name for frame in frames].count("hipLaunchKernel") == 1


def test_a_stripped_program_has_addresses_and_no_false_names(profiler, system_runtime):
    stacks = stacks_by_groups(profiler.run("--launch-stacks", launch_sites(system_runtime, "-s")).profile())
    names = [name for name, _ in own(stacks[1][0])]
    assert len(names) == 3
    assert all(name.startswith("launch_sites+0x") for name in names)
    assert own(stacks[1][0]) == own(stacks[1][2]) != own(stacks[2][0])


def test_a_program_that_is_rebuilt_meanwhile_gets_no_names_of_the_new_one(profiler, system_runtime):
    shutil.copy(launch_sites(system_runtime), profiler.folder / "app")
    result = profiler.run("--launch-stacks", "sh", "-c", "./app && touch -d 2001-01-01 app")
    assert all(name.startswith("app+0x") for name, _ in own(stacks_by_groups(result.profile())[1][0]))
    assert result.stderr.count("as it was replaced or removed") == 1


def test_python_frames_are_the_interpreters_own(profiler, runtime, cli):
    result = check_python_frames(profiler, runtime, sys.executable)
    groups = json.loads(cli("report", result.folder, "--group-by", "stack", "--json").stdout)["groups"]
    [stack] = (group["stack"] for group in groups if any("coroutine" in text for text in group["stack"]))
    assert [text.split()[0] for text in stack] == ["<module>", "coroutine", "launch", "launch"]  # no asyncio


def test_an_unknown_python_gets_native_frames_and_one_line(profiler, system_runtime, tmp_path):
    (source := tmp_path / "future.c").write_text(
        'const char *Py_GetVersion(void) { return "3.99.0 (main)"; }'
    )
    future = cached_build(["cc", "-shared", "-fPIC"], source, ".so")
    result = profiler.run(f"--launch-stacks --preload {future}", launch_sites(system_runtime))
    assert result.stderr.count("native frames only: this is Python 3.99.0,") == 1
    assert own(stacks_by_groups(result.profile())[1][0]) == at("main step", "step loop", "launch")


def test_results_without_stacks_say_how_to_get_them(cli, request):
    sample = request.config.rootpath / "tests/capture/samples/v1/passes_capture"
    assert "--launch-stacks" in cli("report", sample, "--group-by", "stack", status=2).stderr
