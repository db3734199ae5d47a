"""Lines of code that is compiled while the program runs, and so is only in its memory."""

import json
import sys
from importlib.util import find_spec

import pytest
from support.rocm import ROOT, require
from support.virtual import FAULT_STATUS

pytestmark = pytest.mark.virtual_only
EXAMPLES = ROOT / "examples/python"
STORE = "values[at * stride] = sqrtf(at);"
SESSION = f'''
import rocprofpy, tiny_hip
rocprofpy.enable()
module = tiny_hip.Module("""extern "C" __global__ void spread(float *values, int stride) {{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    {STORE}
}}""", "-gline-tables-only", "-gembed-source")
values = tiny_hip.Floats([0] * 256 * 32)
with rocprofpy.profile("SQ_INSTS_VALU", by_line=True) as session:
    module.launch("spread", 1, 256, values, 32)
session.result.write("session", "csv")
module.launch("spread", 1, 256, values, 1 << 20)
values.read()
'''


def test_hiprtcs_lines_in_a_session_and_in_a_fault(runtime, profiler, cli):
    environment = {"PYTHONPATH": str(EXAMPLES), "HIP_LIBRARY": runtime.library("amdhip64")}
    ended = profiler.command("emulate", "--", sys.executable, "-c", SESSION, env=environment)
    assert ended.status == FAULT_STATUS, ended.stderr
    [kernel] = json.loads(cli("report", "session", "--json", "--kernel-include-regex", "spread").stdout)[
        "groups"
    ]
    hottest = kernel["hot_lines"][0]
    assert hottest["file"] in ("kernels.hip", "CompileSource")  # ROCm 5 drops the name that it was given
    assert (hottest["line"], hottest["text"].strip()) == (3, STORE)
    assert f"The fault is at {hottest['file']}:3: {STORE}" in ended.stderr


@pytest.mark.rocm7
def test_tritons_lines_are_pythons(profiler, cli, tmp_path):
    require(find_spec("triton"), "Triton")
    script, cache = EXAMPLES / "triton_matmul.py", {"TRITON_CACHE_DIR": str(tmp_path / "cache")}
    result = profiler.run("--pmc SQ_INSTS_MFMA --by-line", sys.executable, script, env=cache)
    [kernel] = json.loads(cli("report", result.folder, "--json", "--kernel-include-regex", "matmul").stdout)[
        "groups"
    ]
    [line] = kernel["hot_lines"]
    assert (line["file"], line["percent"]) == (str(script), 100)
    assert line["text"] == script.read_text().splitlines()[line["line"] - 1]
    assert "tl.dot(" in line["text"]
