"""Every option of `run` and `report` has its spelling in Python, or a reason to have none."""

import inspect

import pytest

import rocprofpy
from rocprofpy.api._arguments import as_traces
from rocprofpy.cli import main
from rocprofpy.run._switches import SWITCHES

DEFINITIONS = {"--metrics-file": "metrics_file", "--extra-counters": "extra_counters", "--metric": "metrics"}
OUTPUT = {
    "--output-directory": "Result.write directory",
    "--output-file": "Result.write prefix",
    "--output-format": "Result.write formats",
    "--stats": "Result.write stats",
    "--summary": "Result.summary self",
    "--summary-per-domain": "Result.summary per_domain",
    "--summary-groups": "Result.summary groups",
    "--summary-units": "Result.summary unit",
    "--mangled-kernels": "Result.rename mangled",
    "--truncate-kernels": "Result.rename truncated",
    "--kernel-rename": "Result.rename by_range",
}
OF_PROFILE = {
    "--input": "input_file",
    "--kernel-include-regex": "kernels",
    "--kernel-exclude-regex": "exclude",
    "--kernel-iteration-range": "iterations",
    "--dispatch-range": "dispatches",
    "--gpu": "gpus",
    "--range": "ranges",
    "--selected-regions": "start_paused",
    "--collection-period": "periods",
    "--no-serialize": "serialize",
    "--no-call-arguments": "call_arguments",
    "--pc-sampling-method": "pc_sampling",
}
# As a function and its parameter. An option of `run` that is not here is the parameter of its own name.
SPELLINGS = {
    "run": {
        **{option: f"profile {name}" for option, name in (OF_PROFILE | DEFINITIONS).items()},
        **OUTPUT,
        "--device-pmc": "count_device pmc",
        "--interval": "count_device interval",
    },
    "report": {
        **{option: f"Result.derive {name}" for option, name in (DEFINITIONS | {"--pmc": "pmc"}).items()},
        **OUTPUT,
        "--kernel-include-regex": "Result.select kernels",
        "--kernel-exclude-regex": "Result.select exclude",
        "--range": "Result.select ranges",
        "--gpu": "Result.select gpus",
        "--rank": "load ranks",
        "--arch": "load architecture",
        "--group-by": "Result.report group_by",
        "--top": "Result.report top",
        "--counters": "Result.text counters",
        "--json": "Result.json self",
    },
}
RETURNED = "summary() returns the text"
WITHOUT_A_SPELLING = {
    "run": {
        "--device": "it is too late in a running process, so `rocprofpy emulate` chooses virtual GPUs",
        "--attachable": "it is for programs that do not profile themselves",
        "--require-kernels": "it sets an exit status, and a script can ask for dispatch_count",
        "--dry-run": "making a session runs nothing, and its `passes` are the plan",
        "--arch": "it goes with --dry-run",
        "--json": "it goes with --dry-run",
        "--collection-period-unit": "periods are in seconds, as Python's times are",
        "--summary-output-file": RETURNED,
    },
    "report": {
        "--force": "write() never overwrites, and returns its paths",
        "--summary-output-file": RETURNED,
    },
}


def options_of(command):
    """Those of --help. The hidden ones are other tools' names for the same."""
    shown = [own for own in main.commands[command].params if not getattr(own, "hidden", True)]
    return [max(own.opts, key=len) for own in shown]


def is_spelt(command, option):
    name = option.removeprefix("--").replace("-", "_")
    if command == "run" and name in SWITCHES:
        return name in as_traces(name.removesuffix("_trace")).switches
    path, parameter = (
        SPELLINGS[command].get(option, f"{'profile' if command == 'run' else 'Result.report'} {name}").split()
    )
    function = rocprofpy
    for step in path.split("."):
        function = getattr(function, step)
    return parameter in inspect.signature(function).parameters


@pytest.mark.parametrize("command", ["run", "report"])
def test_no_option_is_missing_without_a_reason(command):
    options = options_of(command)
    assert {own for own in options if not is_spelt(command, own)} == set(WITHOUT_A_SPELLING[command])
    assert set(SPELLINGS[command]) <= set(options)
