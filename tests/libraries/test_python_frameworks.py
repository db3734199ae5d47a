"""CuPy, JAX and hip-python, from their own wheels. Each script verifies its own results."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import rocprofpy

pytestmark = [pytest.mark.libraries, pytest.mark.usefixtures("_each_gpu")]
PROGRAMS = Path(__file__).with_name("programs")


def stand_in(folder, soname, functions=(), version=None):
    """Builds a library that a wheel links and the test never needs. Each function returns an error."""
    source = "".join(f"int {name}(void) {{ return 1; }}\n" for name in functions)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{soname}", "-xc", "-", "-o", folder / soname]
    if version:
        (folder / "versions").write_text(f"{version} {{ global: *; }};")
        command.append(f"-Wl,--version-script={folder / 'versions'}")
    subprocess.run(command, input=source, text=True, check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Supplies the libraries that the wheels link, and that Debian lacks or the scripts do not use."""
    folder = tmp_path_factory.mktemp("libraries")
    plugin = Path(find_spec("jax_plugins.xla_rocm7").origin).with_name("xla_rocm_plugin.so")
    undefined = subprocess.check_output(["nm", "-Du", plugin], text=True)
    stand_in(folder, "librocprofiler-sdk.so.1", re.findall(r"rocprofiler_\w+", undefined))
    stand_in(folder, "libroctracer64.so.4", ["roctracer_start", "roctracer_stop"], "ROCTRACER_4.0")
    for part in "attach", "rocpd", "roctx":
        stand_in(folder, f"librocprofiler-sdk-{part}.so.1")
    for name in "rocm-core", "rocm_smi64", "hipsolver":
        stand_in(folder, f"lib{name}.so.1")
    return {"LD_LIBRARY_PATH": str(folder)}


def test_cupy(count, environment):
    result = count(sys.executable, PROGRAMS / "cupy_job.py", env=environment)
    assert result.stdout == "correct\n"
    assert result.kernels("counter_collection")[-1]["Kernel_Name"] == "square"


def test_jax_finds_the_gpu(count, environment):
    # The kernels that the plugin tunes with are not built for gfx90a.
    untuned = {"XLA_FLAGS": "--xla_gpu_autotune_level=0"}
    result = count(sys.executable, PROGRAMS / "jax_job.py", env=environment | untuned)
    assert result.stdout == "correct on the gpu\n"


@pytest.mark.parametrize(
    ("framework", "kernel", "ranges"),
    [
        ("cupy", "square", "job > framework"),
        ("jax", "softmax", "job"),
        ("hip_python", "fill", "job > framework"),
    ],
)
def test_under_a_session(profiler, environment, tmp_path, framework, kernel, ranges):
    settings = {"XLA_FLAGS": "--xla_gpu_autotune_level=0", "CUPY_CACHE_DIR": str(tmp_path / "cache")}
    launcher = ["emulate", "--device", profiler.device, "--"]
    if profiler.device == "hardware":
        profiler.entry, launcher = ["env"], []
    script = [sys.executable, PROGRAMS / "in_a_session.py", PROGRAMS / f"{framework}_job.py"]
    ended = profiler.command(*launcher, *script, env=environment | settings)
    assert ended.stdout.startswith("correct"), ended.stderr
    result = rocprofpy.load(tmp_path / "out")
    launches = result.select(kernel).dispatches
    assert set(launches["range_path"]) == {ranges}
    assert set(launches["correlation_id"]) <= set(result.events("hip_api")["correlation_id"])
    assert result.select(kernel).counters["SQ_WAVES"].min() > 0
    assert not result.partial
