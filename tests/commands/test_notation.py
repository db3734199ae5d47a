"""Lists, switches, patterns and definitions mean the same to the commands that collect and that read."""

import json

import pytest
from support.profiler import Profiler

from rocprofpy.analysis._kernel_means import OF_EVERY_RUN
from rocprofpy.metrics._sources import RESERVED_NAMES
from rocprofpy.results._schemas import DISPATCH_SCHEMA

pytestmark = pytest.mark.virtual_only
PLAN = ("run", "--dry-run", "--json", "--arch", "gfx90a")


def definitions(factor):
    return f"<gfx90a><metric name=Scaled expr={factor}*Waves ></metric></gfx90a>"


@pytest.fixture(scope="module")
def stored(system_runtime, tmp_path_factory):
    """A run of 3 waves, with `Scaled` defined as twice that and `Further` as one more."""
    folder = tmp_path_factory.mktemp("stored")
    (folder / "own.xml").write_text(
        "<gfx90a><metric name=Waves expr=reduce(SQ_WAVES,sum) ></metric>"
        "<metric name=Further expr=Scaled+1 ></metric></gfx90a>" + definitions(2)
    )
    program = [system_runtime.hsa_program("hsa_dispatches.c"), system_runtime.code_object("kernels.hip")]
    options = "-E own.xml --pmc SQ_WAVES Waves Scaled Further"
    return Profiler(folder, "virtual").run(options, *program, "sequence", "empty:3").folder


@pytest.fixture
def reported(cli, stored, tmp_path):
    def values(*options):
        cli("report", stored, *options, "-f", "csv-wide", "-o", "own", "--force")
        [table] = (path for path in tmp_path.glob("own_*.csv") if "counter" in path.name)
        header, row = (line.replace('"', "").split(",") for line in table.read_text().splitlines())
        names = ("SQ_WAVES", "Waves", "Scaled", "Further", "Mine")
        return {name: float(value) for name, value in zip(header, row, strict=True) if name in names}

    return values


@pytest.mark.parametrize("words", [["SQ_WAVES;Waves"], ["SQ_WAVES,", "Waves"], ["'SQ_WAVES' \"Waves\""]])
def test_a_list_may_be_parted_in_any_way(cli, reported, words):
    assert reported("--pmc", *words) == {"SQ_WAVES": 3, "Waves": 3}
    plan = json.loads(cli(*PLAN, "--metric", "Waves=SQ_WAVES", "--pmc", *words).stdout)
    assert plan["names"] == ["SQ_WAVES", "Waves"]


@pytest.mark.parametrize(("word", "is_on"), [("true", True), ("ON", True), ("0", False), ("no", False)])
def test_a_switch_may_be_followed_by_its_value(cli, stored, tmp_path, word, is_on):
    cli("report", "--stats", word, stored, "-f", "csv")
    assert (tmp_path / "report_kernel_stats.csv").exists() == is_on
    cli(*PLAN, "--pmc", "SQ_WAVES", "--pmc", "SQ_INSTS", "--no-serialize", word, "--", "app")
    three = ["TA_FLAT_WAVEFRONTS", "TA_FLAT_READ_WAVEFRONTS", "TA_TOTAL_WAVEFRONTS"]
    cli(*PLAN, "--pmc", *three, "--single-pass", word, "--", "app", status=2 if is_on else 0)


def test_a_folder_called_on_is_an_input(cli, stored, tmp_path):
    (tmp_path / "on").symlink_to(stored)
    cli("report", "--stats", "on")
    assert (tmp_path / "report_kernel_stats.csv").exists()


def test_a_trace_that_we_lack_may_be_switched_off(cli):
    cli(*PLAN, "--rocjpeg-trace", "false", "--", "app")
    assert "not supported" in cli(*PLAN, "--rocjpeg-trace", "true", "--", "app", status=2).stderr


def test_extra_definitions_override_stored_values(reported, tmp_path):
    assert reported() == {"SQ_WAVES": 3, "Waves": 3, "Scaled": 6, "Further": 7}
    (tmp_path / "other.xml").write_text(definitions(10))
    assert reported("-E", "other.xml") == {"SQ_WAVES": 3, "Waves": 3, "Scaled": 30, "Further": 31}
    assert reported("-E", "other.xml", "--pmc", "Further") == {"Further": 31}


def test_rocp_metrics_is_heeded_everywhere(cli, reported, tmp_path, monkeypatch):
    import rocprofpy

    (tmp_path / "all.xml").write_text(
        "<gfx90a><metric name=SQ_WAVES block=SQ event=4 ></metric>"
        "<metric name=Mine expr=5*reduce(SQ_WAVES,sum) ></metric></gfx90a>"
    )
    monkeypatch.setenv("ROCP_METRICS", "all.xml")
    assert json.loads(cli(*PLAN, "--pmc", "Mine").stdout)["names"] == ["Mine"]
    assert reported("--pmc", "Mine") == {"Mine": 15}
    assert rocprofpy.counters("gfx90a")["name"].to_list() == ["SQ_WAVES", "Mine"]


@pytest.mark.parametrize("name", ["duration_ns", "kernel_name"])
def test_a_metric_cannot_take_the_name_of_a_column(cli, stored, name):
    for command in PLAN, ("report", stored):
        refusal = cli(*command, "--metric", f"{name}=SQ_WAVES", status=2).stderr
        assert f"Every run has a {name} of its own" in refusal


def test_the_names_of_all_columns_are_reserved():
    assert {*DISPATCH_SCHEMA, *OF_EVERY_RUN} <= RESERVED_NAMES


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--gpu", "first"], "--gpu takes numbers from 0"), (["--kernel-include-regex", "*"], "not a regular")],
)
def test_a_bad_value_is_refused_by_both(cli, stored, options, message):
    for command in ("run", "--device", "virtual", "--pmc", "SQ_WAVES"), ("report", stored):
        program = ["--", "true"] if command[0] == "run" else []
        assert message in cli(*command, *options, *program, status=2).stderr
