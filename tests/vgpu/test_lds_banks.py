"""Which lanes can conflict, against what was measured on silicon. docs/virtual-gpu.md names the sources."""

from itertools import combinations

import pytest
from support.profiler import Profiler
from support.virtual import counts, portable_program

pytestmark = pytest.mark.rocm7
ACCESSES = ["read_4", "read_8", "read_12", "read_16", "write_8"]


def in_a_row(lanes):
    return [range(first, first + lanes, 4) for first in range(0, 64, lanes)]


def in_each_half(*groups):
    return [[lane + half for lane in group] for half in (0, 32) for group in groups]


CROSSED = in_each_half((0, 20), (4, 16), (8, 28), (12, 24))
# The banks, and the first lane of each quad in each pass.
MEASURED = {
    "gfx942": {"read_4": (32, in_a_row(32)), "read_8": (32, in_a_row(16)), "read_16": (32, CROSSED)},
    "gfx950": {
        "read_4": (64, in_a_row(64)),
        "read_8": (64, in_a_row(32)),
        "read_12": (32, CROSSED),
        "read_16": (64, in_each_half((0, 12, 20, 24), (4, 8, 16, 28))),
        "write_8": (32, in_a_row(16)),
    },
    "gfx1100": {"read_4": (32, in_a_row(32)), "read_8": (32, in_a_row(16)), "read_16": (32, CROSSED)},
    "gfx1201": {"read_4": (32, in_a_row(32)), "read_8": (32, in_a_row(16)), "read_16": (32, in_a_row(8))},
}


@pytest.mark.parametrize("arch", MEASURED)
def test_two_lanes_conflict_only_where_they_do_on_silicon(arch, tmp_path):
    result = Profiler(tmp_path, f"virtual:{arch}").run("--preset lds", portable_program(), "lane_pairs")
    pairs = list(combinations(range(0, result.wave_size(), 4), 2))
    name = "SQ_LDS_BANK_CONFLICT" if result.wave_size() == 64 else "SQC_LDS_BANK_CONFLICT"
    for access, (banks, passes) in MEASURED[arch].items():
        *of_pairs, half_as_far = (own[name] for own in counts(result, f"(Access){ACCESSES.index(access)}"))
        assert of_pairs == [any({*pair} <= {*lanes} for lanes in passes) for pair in pairs], access
        assert half_as_far == (banks == 32), access
