import pytest

from rocprofpy.gpus._allocation import count_registers

WAVE32 = 1 << 10


@pytest.mark.parametrize(
    ("architecture", "rsrc1", "rsrc3", "properties", "counts"),
    [
        ("gfx90a", 0, 0, 0, (4, 4, 16)),
        ("gfx942", 31 | 12 << 6, 49, 0, (200, 56, 112)),  # needs the sixth bit of the accumulation offset
        ("gfx950", 1, 1, 0, (8, 8, 16)),
        ("gfx908", 3, 0, 0, (16, 16, 16)),
        ("gfx906", 3 | 2 << 6, 0, 0, (16, 0, 32)),
        ("gfx1100", 3, 0, WAVE32, (32, 0, 128)),
        ("gfx1030", 3, 0, 0, (16, 0, 128)),
    ],
)
def test_registers_by_architecture(architecture, rsrc1, rsrc3, properties, counts):
    assert count_registers(architecture, rsrc1, rsrc3, properties) == counts
