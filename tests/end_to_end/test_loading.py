"""That the probe gets into the program, and leaves the user's own tools there."""

import shutil
import subprocess

import pytest
from support.rocm import PROGRAMS

from rocprofpy.hsa.shim._environment import PROBE


@pytest.fixture(scope="module")
def other_tool(tmp_path_factory):
    def build(*flags):
        library = tmp_path_factory.mktemp("tool") / "libother.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", *flags, PROGRAMS / "other_tool.c", "-o", library], check=True
        )
        return str(library)

    return build


@pytest.mark.parametrize("overwritten", [False, True])
def test_the_users_tool_is_loaded_too(profiler, hsa, other_tool, overwritten):
    tool = other_tool()
    if overwritten:
        result = profiler.run("--pmc SQ_WAVES", *hsa("lifetimes", "overwrites_tools", tool))
        assert result.stdout.endswith(f"{tool}\n")
    else:
        program = hsa("dispatches", "sequence", "empty:4")
        result = profiler.run("--pmc SQ_WAVES", *program, env={"HSA_TOOLS_LIB": tool})
    assert result.stdout.count("other tool loaded") == 1
    assert result.counter() == [4]


def test_the_program_may_clear_hsa_tools_lib(profiler, hsa):
    assert profiler.run("--pmc SQ_WAVES", *hsa("lifetimes", "overwrites_tools", "")).counter() == [4]


def test_the_users_preloaded_library_stays_first(profiler, other_tool):
    tool = other_tool()
    result = profiler.run("", "sh", "-c", "echo $LD_PRELOAD", env={"LD_PRELOAD": tool})
    assert result.stdout.startswith(f"{tool}:")


def test_a_path_with_spaces(profiler, hsa):
    folder = profiler.folder / 'my "GPU" tools'
    folder.mkdir()
    profiler.use_probe(shutil.copy(PROBE, folder))
    result = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "sequence", "empty:4"))
    assert result.counter() == [4]
    assert "failed" not in result.stderr


@pytest.mark.rocr_with_register
def test_beside_a_rocprofiler_sdk_client(profiler, rocr7, other_tool):
    program = [*rocr7, "empty:4"]
    client = {"LD_PRELOAD": other_tool("-DSDK_CLIENT"), "HSA_TOOLS_LIB": other_tool()}
    alone = profiler.command("emulate", "--", *program, env=client).stdout
    assert alone == "SDK has the table\n"  # so this runtime does pass over tools of our kind
    result = profiler.run("--pmc SQ_WAVES", *program, env=client)
    assert (result.stdout, result.counter()) == ("SDK has the table\nother tool loaded\n", [4])
