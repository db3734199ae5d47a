import pytest

from rocprofpy.gpus._occupancy import Demand, occupancy


@pytest.mark.parametrize(
    ("target", "demand", "expected"),
    [
        ("gfx90a", (64, 0, 16, 0, 256), (8, 8, ())),
        ("gfx90a", (65, 0, 16, 0, 256), (7, 8, ("VGPRs",))),
        ("gfx90a:xnack-", (80, 0, 16, 0, 1024), (4, 8, ("VGPRs",))),
        ("gfx90a", (64, 0, 16, 0, 768), (6, 8, ("workgroup size",))),
        ("gfx942", (256, 256, 16, 0, 256), (1, 8, ("VGPRs",))),
        ("gfx942", (8, 0, 96, 0, 256), (8, 8, ())),
        ("gfx942", (8, 0, 99, 0, 256), (7, 8, ("SGPRs",))),
        ("gfx942", (8, 0, 112, 0, 256), (7, 8, ("SGPRs",))),  # the same kernel, as a trace has it
        ("gfx942", (8, 0, 16, 65536, 256), (1, 8, ("LDS",))),
        ("gfx942", (64, 72, 32, 20480, 256), (3, 8, ("LDS", "VGPRs"))),
        ("gfx950", (8, 0, 16, 65536, 256), (2, 8, ("LDS",))),
        ("gfx950", (8, 0, 16, 32000, 256), (5, 8, ("LDS",))),
        ("gfx908", (24, 84, 16, 0, 256), (3, 10, ("VGPRs",))),
        ("gfx908", (24, 0, 16, 0, 128), (8, 10, ("workgroup size",))),
        ("gfx1100", (128, None, 100, 0, 256), (10, 16, ("VGPRs",))),
        ("gfx1100", (96, 0, 100, 0, 256, 32), (16, 16, ())),
        ("gfx1100", (96, 0, 100, 0, 256, 64), (8, 16, ("VGPRs",))),
        ("gfx1153", (96, 0, 100, 0, 256), (10, 16, ("VGPRs",))),
        ("gfx9-4-generic", (96, 0, 16, 0, 256), (5, 8, ("VGPRs",))),
        ("gfx9-4-generic", (8, 0, 16, 65536, 256), None),
        ("gfx90a", (8, None, 16, 0, 256), None),
        ("gfx9999", (8, 0, 16, 0, 256), None),
    ],
)
def test_occupancy(target, demand, expected):
    assert occupancy(target, Demand(*demand)) == expected
