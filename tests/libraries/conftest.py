import math

import pytest


@pytest.fixture
def count(profiler, tmp_path):
    """Counts a program's dispatches, checks that each has its grid's waves, and returns the run."""

    def run(*program, env=None):
        caches = {name: str(tmp_path / "cache") for name in ("TRITON_CACHE_DIR", "CUPY_CACHE_DIR")}
        result = profiler.run("--pmc SQ_WAVES FETCH_SIZE", *program, env=caches | (env or {}))
        rows = [row for row in result.kernels("counter_collection") if row["Counter_Name"] == "SQ_WAVES"]
        assert rows
        assert result.counter() == [waves_of_grid(row, result.wave_size()) for row in rows]
        assert sum(result.counter("FETCH_SIZE")) > 0
        return result

    return run


def waves_of_grid(row, wave_size):
    workgroup_size = int(row["Workgroup_Size"])
    return int(row["Grid_Size"]) / workgroup_size * math.ceil(workgroup_size / wave_size)


# Debian builds no library for gfx950.
OTHER_GPUS = [
    pytest.param("gfx942", marks=pytest.mark.virtual_only),
    pytest.param("gfx1100", marks=[pytest.mark.virtual_only, pytest.mark.libraries]),
    pytest.param("gfx1201", marks=[pytest.mark.virtual_only, pytest.mark.libraries]),
]


@pytest.fixture(params=["gfx90a", *OTHER_GPUS])
def _each_gpu(request, profiler):
    """Runs a test on each virtual GPU, or once on the real one."""
    if profiler.device != "hardware":
        profiler.device = f"virtual:{request.param}"
