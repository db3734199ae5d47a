"""Runs the manual's examples, and follows its links."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.rocm import ROOT, Runtime, virtual_runtime

from rocprofpy.cli import main
from rocprofpy.commands._foreign_options import advice_for

PAGES = {path.name: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
# The scripts would run this test again, installing has a test of its own, and benchmarks take minutes.
RUN_ELSEWHERE = re.compile(r"scripts/|pip install|uv tool install|python benchmarks/")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.M | re.S)


def commands(page):
    prompted = [
        line[2:] for block in blocks(page, "console") for line in block.splitlines() if line[:2] == "$ "
    ]
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()] + prompted
    return [line for line in lines if not RUN_ELSEWHERE.match(line)]


@pytest.fixture
def follow(tmp_path):
    """Runs a command in what looks like a clone, where ./app is a HIP program."""
    virtual_runtime("gfx942")  # which some examples build for
    (tmp_path / "build").mkdir()
    saxpy = Runtime("system", "gfx90a").hip_program(ROOT / "examples/hip/saxpy.hip")
    links = {
        "app": saxpy,
        "build/saxpy": saxpy,
        **{name: ROOT / name for name in ("examples", "tests", ".rocm")},
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(ROOT / "examples/python"), os.environ.get("PYTHONPATH")])
        ),
        "HIP_PLATFORM": "amd",
        **{f"OMPI_{name}": "1" for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM")},
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }

    def run(*command):
        options = {"cwd": tmp_path, "env": os.environ | environment, "stdin": subprocess.DEVNULL}
        ended = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        assert ended.returncode == 0, ended.stdout
        return ended.stdout

    return run


@pytest.mark.virtual_only
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
@pytest.mark.slow
def test_the_commands_work(page, follow):
    follow("bash", "-exc", "\n".join(commands(page)))


@pytest.mark.virtual_only
def test_the_readme_shows_what_the_demo_prints(follow):
    command, *shown = blocks("README.md", "console")[0].splitlines()
    assert command.removeprefix("$ ") in (ROOT / "scripts/demo").read_text()
    printed = follow("bash", "-c", command.removeprefix("$ ")).splitlines()

    def without_times(lines):
        return [re.sub(r"[\d.]+ [mun]?s\b", "", line).split() for line in lines]

    assert without_times(printed) == without_times(shown)


@pytest.mark.virtual_only
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_works(page, follow, tmp_path):
    """As a module of tests, which runs the page from its top and then any tests that it defines."""
    (tmp_path / "test_page.py").write_text("\n".join([*blocks(page, "python"), "def test_end(): pass"]))
    assert " passed" in follow("rocprofpy", "emulate", "--", "pytest", "-q", "test_page.py")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_every_option_is_in_the_manual():
    mentioned = set(re.findall(r"-[-\w]+", "".join(path.read_text() for path in ROOT.glob("docs/*.md"))))
    options = [option.opts for command in main.commands.values() for option in command.params]
    assert [names for names in options if names[0].startswith("-") and mentioned.isdisjoint(names)] == []


def test_the_table_of_amds_options_is_true():
    ours = {name for option in main.commands["run"].params for name in option.opts}
    rows = re.findall(r"^\| (`-.*) \| (.*) \|$", PAGES["rocprof.md"].read_text().split("## Diff")[0], re.M)
    assert len(rows) > 25
    for options, verdict in rows:
        for name in re.findall(r"`(-[-\w]+)`", options):
            if verdict.startswith("Not supported"):
                assert name not in ours
                assert advice_for(name), name
            else:
                assert name in ours or "first option" in verdict
