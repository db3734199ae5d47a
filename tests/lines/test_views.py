"""Every view of lines, on one run by line of programs/lines.hip."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from lxml import html
from support.browser import run_in_browser
from support.profiler import Profiler
from support.virtual import FAULT_STATUS

import rocprofpy
from rocprofpy.analysis._reporting import build_report
from rocprofpy.binaries._disassembly import Disassembler
from rocprofpy.capture import _kept_lines
from rocprofpy.views.terminal._report import report_lines

pytestmark = pytest.mark.virtual_only
SOURCE = Path(__file__).with_name("programs") / "lines.hip"
# The folder is among the flags so that a build of another checkout is not taken from the cache.
FLAGS = "-gline-tables-only", "-Xarch_host", "-O0", f"-I{SOURCE.parent}"
TEXTS = dict(enumerate(SOURCE.read_text().splitlines(), 1))
LINE = {text.split("// ")[1].split()[0]: number for number, text in TEXTS.items() if " // " in text}
TRANSPOSE = "void transpose<32>(float const*, float*)"
CONFLICTS = "SQ_LDS_BANK_CONFLICT"
DRIVER = """
const text = (query) => all(query).map((row) => [...row.cells].map((cell) => cell.textContent));
const state = () => ({
  lines: text(".source:not([hidden]) .lines .linked"),
  instructions: text(".source:not([hidden]) .instructions .linked"),
});
all(".blame button").find((own) => own.textContent.includes("conflict cycles")).click();
seen.blamed = state();
const choice = all(".source:not([hidden]) select")[0];
choice.value = [...choice.options].find((own) => own.text === "SQ_LDS_BANK_CONFLICT").value;
choice.dispatchEvent(new Event("change", { bubbles: true }));
seen.shaded = all(".source:not([hidden]) .lines tr")
  .filter((row) => Number(row.style.getPropertyValue("--heat"))).map((row) => row.cells[2].textContent);
all(".source:not([hidden]) .instructions td").find((cell) => cell.textContent === "s_barrier").click();
seen.barrier = state();
seen.images = all("img").length;
"""


@pytest.fixture(scope="module")
def program(system_runtime):
    return system_runtime.hip_program(SOURCE, *FLAGS)


@pytest.fixture(scope="module")
def profile_by_line(tmp_path_factory, program):
    profiler = Profiler(tmp_path_factory.mktemp("lines"), "virtual")
    environment = {"GITHUB_WORKSPACE": str(SOURCE.parents[3])}
    return lambda options, *words: profiler.run(f"--by-line {options}", program, *words, env=environment)


@pytest.fixture(scope="module")
def run(profile_by_line):
    return profile_by_line("--preset verdict -f csv html sarif")


def report_of(cli, *arguments):
    return json.loads(cli("report", "--json", *arguments).stdout)


def test_the_lines_and_the_instructions_add_up_to_each_kernels_counters(run):
    def sums(kind):
        totals = Counter()
        for row in run.rows(kind):
            totals[row["Kernel_Name"], row["Counter_Name"]] += float(row["Counter_Value"] or 0)
        return +totals

    lines, kernels = sums("source_lines"), sums("counter_collection")
    shared = {name for _, name in lines} & {name for _, name in kernels}
    assert {CONFLICTS, "SQ_INSTS", "TCP_TOTAL_CACHE_ACCESSES_sum"} <= shared
    assert {key: own for key, own in lines.items() if key[1] in shared} == pytest.approx(
        {key: own for key, own in kernels.items() if key[1] in shared}, rel=1e-12, abs=1e-3
    )
    assert sums("instructions") == pytest.approx(lines, rel=1e-12, abs=1e-3)
    assert list(run.rows("source_lines")[0]) == [
        "Kernel_Name",
        "File",
        "Line",
        "Counter_Name",
        "Counter_Value",
    ]


def test_all_code_is_charged_to_the_users_file(run):
    rows = run.kernels("source_lines")
    assert {row["File"] for row in rows} == {str(SOURCE)}
    # A wave reads two columns of 32 words, each in one bank: 31 extra cycles each, in 2 x 128 x 16 waves.
    conflicts = [
        (row["Line"], float(row["Counter_Value"])) for row in rows if row["Counter_Name"] == CONFLICTS
    ]
    assert conflicts == [(str(LINE["conflicts"]), 62 * 2 * 128 * 16)]
    assert str(LINE["poke"]) in {row["Line"] for row in rows if row["Kernel_Name"].startswith("calls")}


def test_each_finding_names_its_line(cli, run):
    findings = {own["id"]: own["lines"][0] for own in report_of(cli, run.folder)["findings"]}
    words = {
        "lds-conflicts": "conflicts",
        "coalescing": "scattered",  # which the compiler has moved out of its loop
        "atomics": "contended",
        "divergence": "divergent",
        "fp64": "doubles",
        "small-workgroup": "head",
    }
    assert {name: findings[name]["line"] for name in words} == {
        name: LINE[own] for name, own in words.items()
    }
    assert all(own["text"] == TEXTS[own["line"]] for own in findings.values())
    assert findings["lds-conflicts"]["percent"] == findings["coalescing"]["percent"] == 100


def test_the_terminal_lists_the_hottest_lines_with_their_text(cli, run):
    printed = " ".join(cli("report", run.folder, "--kernel-include-regex", "transpose").stdout.split())
    line, text = LINE["conflicts"], "out[id()] = tile[x * Pitch + y];"
    assert f"lines.hip:{line} has 100% of the conflict cycles: {text}" in printed
    assert f"SQ_LDS_IDX_ACTIVE Source lines.hip:{line} 97.0% 262,144 {text}" in printed
    assert "Hottest lines of #1 " in run.stderr


def test_a_capture_holds_only_the_kernels_text_and_reads_the_same_each_time(cli, run, tmp_path):
    kept = b"".join(path.read_bytes() for path in run.folder.rglob("*.lines.json"))
    assert b"// conflicts" in kept
    assert b"PASSWORD" not in kept
    assert b"// overrun" not in kept  # which never ran
    shutil.copytree(run.folder / "out_capture", tmp_path / "moved_capture")
    cli("report", "moved_capture", "-f", "csv", "html", "sarif", "-o", "out")
    for name in "source_lines.csv", "instructions.csv", "results.html", "results.sarif":
        assert (tmp_path / f"out_{name}").read_bytes() == (run.folder / f"out_{name}").read_bytes()


def test_past_the_limit_only_instructions_with_counts_are_kept(cli, run, tmp_path, monkeypatch):
    capture = shutil.copytree(
        run.folder / "out_capture", tmp_path / "copy_capture", ignore=shutil.ignore_patterns("*.lines.json")
    )
    monkeypatch.setattr(_kept_lines, "WHOLE_BYTES", 0)
    assert _kept_lines.keep_lines(capture, rocprofpy.load(capture)) == []
    monkeypatch.delattr(Disassembler, "disassemble")  # as on a machine without ROCm
    sparse, whole = (
        report_of(cli, own, "--kernel-include-regex", "transpose") for own in (capture, run.folder)
    )
    [sparse_kernel], [whole_kernel] = sparse["groups"], whole["groups"]
    assert sparse_kernel["hot_instructions"] == whole_kernel["hot_instructions"]
    assert (sparse["findings"], sparse["line_notes"]) == (whole["findings"], [])
    kept = [json.loads(path.read_text()) for path in capture.rglob("*.lines.json")]
    assert {own.get("is_disassembled") for file in kept for own in file["listings"]} == {None}


def test_damage_to_the_kept_text_costs_only_the_text(cli, run, tmp_path):
    shutil.copytree(run.folder / "out_capture", tmp_path / "copy_capture")
    for path in tmp_path.rglob("*.lines.json"):
        path.write_bytes(path.read_bytes()[:100])
    report = report_of(cli, "copy_capture", "--kernel-include-regex", "transpose")
    [hottest, *_], [note] = report["groups"][0]["hot_lines"], report["line_notes"]
    assert (hottest["line"], hottest["text"], report["partial"]) == (LINE["conflicts"], None, False)
    assert "cannot be read, so there is no source text" in note


def test_rows_by_shape_and_gpu_have_their_own_lines(cli, run):
    rows = report_of(cli, run.folder, "--group-by", "shape", "gpu", "rank")["groups"]
    assert [row["line_totals"]["SQ_INSTS"] for row in rows] == [row["totals"]["SQ_INSTS"] for row in rows]


def test_samples_rank_the_lines_and_say_what_they_wait_for(run):
    profile = rocprofpy.load(run.folder)
    counts = profile.instruction_counts.filter(counter=CONFLICTS)
    parts = {"Samples": 4, "Stalled_WAITCNT": 3, "Stalled_BARRIER_WAIT": 1}
    tables = [
        counts.with_columns(counter=pl.lit(name, pl.Categorical), value=float(own))
        for name, own in parts.items()
    ]
    [process] = profile.processes
    sampled = replace(process, read_instruction_counts=lambda: tables)
    report = build_report(replace(profile, processes=[sampled], instruction_counter_names=list(parts)))
    printed = " ".join(" ".join(report_lines(report, 120)).split())
    assert (
        f"Samples Waits for Source\x1b[0m lines.hip:{LINE['conflicts']} 100.0% 8 WAITCNT out[id()]" in printed
    )


def test_sarif_puts_findings_on_their_lines_in_the_repository(run):
    [document] = json.loads((run.folder / "out_results.sarif").read_text())["runs"]
    results = {own["ruleId"]: own for own in document["results"]}
    assert set(results) == {rule["id"] for rule in document["tool"]["driver"]["rules"]}
    place = results["lds-conflicts"]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "tests/lines/programs/lines.hip", "uriBaseId": "%SRCROOT%"}
    assert place["region"]["startLine"] == LINE["conflicts"]
    assert "has 100% of the conflict cycles" in results["lds-conflicts"]["message"]["text"]


def test_in_a_browser_source_and_instructions_are_shaded_and_linked(run, tmp_path):
    shutil.copy(run.folder / "out_results.html", tmp_path / "report_results.html")
    assert not html.parse(tmp_path / "report_results.html").xpath("//img")
    seen = run_in_browser(tmp_path, DRIVER)
    line = str(LINE["conflicts"])
    assert [row[2] for row in seen["blamed"]["lines"]] == seen["shaded"] == [line]
    assert any(row[-1].startswith("ds_read") for row in seen["blamed"]["instructions"])
    assert {row[2].lstrip("~") for row in seen["blamed"]["instructions"]} == {line}
    assert ([row[-1] for row in seen["barrier"]["lines"]], seen["images"]) == ([TEXTS[LINE["barrier"]]], 0)


@pytest.mark.parametrize("source", ["file", "run"])
def test_kernels_shows_instructions_under_their_lines(cli, run, program, source):
    arguments = "kernels", program if source == "file" else run.folder, "--disassemble", "--kernel", "^calls"
    caller, _, called = cli(*arguments).stdout.partition("poke(float*, int), which it calls")
    assert "s_swappc_b64" in caller.split(f"lines.hip:{LINE['call']}  poke(out, id() * stride);")[-1]
    assert f"lines.hip:{LINE['poke']}  out[at] = 1;" in called
    [kernel] = json.loads(cli(*arguments, "--json").stdout)
    [store] = [own for own in kernel["instructions"] if own["instruction"].startswith("flat_store")]
    assert (store["function"], store["line"]) == ("poke(float*, int)", LINE["poke"])
    assert "No kernel" in cli(*arguments[:-1], "absent", status=2).stderr


def test_diff_and_check_name_the_line_that_got_worse(cli, run, profile_by_line, tmp_path):
    before, only = (
        profile_by_line("--preset verdict", "padded").folder,
        ["--kernel-include-regex", "transpose"],
    )
    said = f"lines.hip:{LINE['conflicts']} has {CONFLICTS} up from 0 to 126,976 a launch"
    assert said in " ".join(cli("diff", before, run.folder).stdout.split())
    assert said in cli("diff", before, run.folder, "-f", "markdown").stdout
    assert json.loads(cli("diff", run.folder, before, "--json").stdout)["worse_lines"] == []

    cli("check", before, *only, "--save-baseline", "baseline.json")
    kept = (tmp_path / "baseline.json").read_text()
    assert "tile[" not in kept
    assert str(SOURCE.parent) not in kept
    checked = cli("check", run.folder, *only, "--baseline", "baseline.json", "--junit", "out.xml", status=1)
    assert said in " ".join(checked.stdout.split())
    assert said in (tmp_path / "out.xml").read_text()


def test_without_line_tables_there_are_instructions_and_the_flag_to_add(profiler, system_runtime):
    result = profiler.run(
        "--pmc SQ_INSTS --by-line", system_runtime.hip_program("hip_scenarios.hip"), "streams"
    )
    assert "Hottest instructions of #1" in result.stderr
    assert "compile with -gline-tables-only" in " ".join(result.stderr.split())
    assert {(row["File"], row["Line"]) for row in result.rows("source_lines")} == {("", "")}
    assert "s_endpgm" in {row["Instruction"] for row in result.rows("instructions")}


@pytest.mark.parametrize(
    ("mode", "sentences"),
    [
        ("overrun", {"overrun": "The fault is at"}),
        ("unknown", {"unknown": "The fault is at"}),
        (
            "poke",
            {"poke": "The fault is in poke(float*, int), at", "call": "poke(float*, int) was called at"},
        ),
    ],
)
def test_a_fault_names_its_file_and_line(runtime, profiler, mode, sentences):
    program = runtime.hip_program(SOURCE, *FLAGS)
    ended = profiler.command("emulate", "--", program, mode)
    assert ended.status == FAULT_STATUS
    for word, opening in sentences.items():
        assert f"{opening} {SOURCE}:{LINE[word]}: {TEXTS[LINE[word]].strip()}" in ended.stderr
