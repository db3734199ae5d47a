from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def steps(system_runtime):
    variants = [
        system_runtime.hip_object(PROGRAMS / "tuned.hip", f"-DLAUNCHER=launch_{name}", f"-DSTORES={stores}")
        for name, stores in (("light", 1), ("heavy", 100))
    ]
    return str(system_runtime.hip_program(PROGRAMS / "steps.hip", libraries=[*variants, "-ldl"]))
