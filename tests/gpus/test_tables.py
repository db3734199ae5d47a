import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rocprofpy
from rocprofpy.gpus._architectures import (
    ARCHITECTURES,
    architectures_running,
    family_of,
    find_architecture,
    name_of_version,
    nearest_architecture,
    target_in,
)
from rocprofpy.gpus._products import memory_gb_per_s


def test_the_drivers_numbers_and_the_names_stand_for_each_other():
    assert [ARCHITECTURES[name].gfx_target_version for name in ("gfx90a", "gfx942", "gfx1151")] == [
        90010,
        90402,
        110501,
    ]
    assert [name_of_version(row.gfx_target_version) for row in ARCHITECTURES.values()] == list(ARCHITECTURES)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-"),
        ("amdgpu9.42-amd-amdhsa-unknown-gfx942", "gfx942"),
        ("amdgcn-amd-amdhsa--gfx9-4-generic:xnack-", "gfx9-4-generic:xnack-"),
        ("amdgcn-amd-amdhsa--", None),
    ],
)
def test_the_target_is_found_in_any_triple(text, target):
    assert target_in(text) == target


@pytest.mark.parametrize(
    ("target", "family", "exact", "nearest"),
    [
        ("GFX90A:xnack-", "gfx9", "gfx90a", "gfx90a"),
        ("gfx943", "gfx9", None, "gfx942"),
        ("gfx11", "gfx11", None, "gfx1153"),
        ("gfx1170", "gfx11", None, "gfx1153"),
        ("gfx9-4-generic", "gfx9", None, "gfx950"),
        ("gfx1300", "gfx13", None, "gfx1201"),
    ],
)
def test_a_gpu_without_a_row_is_unknown_or_like_its_nearest(target, family, exact, nearest):
    assert family_of(target) == family
    assert find_architecture(target) == ARCHITECTURES.get(exact)
    assert nearest_architecture(target).name == nearest


def test_a_generic_target_covers_its_gpus():
    assert [row.name for row in architectures_running("gfx9-4-generic:xnack-")] == ["gfx942", "gfx950"]
    assert architectures_running(None) == []


@pytest.mark.parametrize(
    ("architecture", "units", "device_id", "name", "bandwidth"),
    [
        ("gfx950", 256, 30112, "AMD Radeon Graphics", 8000),
        ("gfx942", 304, 0x74A1, "AMD Radeon Graphics", 5324.8),
        ("gfx942", 304, 0x74A5, "AMD Radeon Graphics", 6000),
        ("gfx942", 304, None, "MI300X_A1", 5324.8),
        ("gfx90a", 110, None, None, 1638.4),
        ("gfx942", 304, None, "AMD Radeon Graphics", None),
        ("gfx942", 38, 0x74A1, "AMD Instinct MI300X", None),
    ],
)
def test_bandwidth_goes_by_device_id_and_is_never_guessed(architecture, units, device_id, name, bandwidth):
    assert memory_gb_per_s(architecture, units, device_id, name) == bandwidth


def test_the_tables_are_light_to_import():
    code = (
        "import sys, rocprofpy.gpus._architectures, rocprofpy.gpus._products; "
        "sys.exit(bool({'numpy', 'polars'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_no_other_code_names_a_chip_but_to_choose_a_default():
    package = Path(rocprofpy.__file__).parent
    naming = {
        str(path.relative_to(package))
        for path in package.rglob("*.py")
        if path.parent.name != "gpus" and "gfx" in (source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and re.fullmatch(r"b?'gfx(\d\w*)?'", repr(node.value))
    }
    assert naming <= {"metrics/_builtin.py", "run/_machine.py"}
