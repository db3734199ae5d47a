"""The virtual GPU against counts that were measured on silicon. docs/virtual-gpu.md names the sources."""

import csv
import re
from typing import NamedTuple

import pytest
from support.reference import REFERENCE, needs_reference
from support.rocm import virtual_runtime
from support.virtual import VirtualGpu, counts, portable_program

from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.run._fidelity import name_fidelity

pytestmark = pytest.mark.every_variant

MACHINES = {"gfx90a": "MI200", "gfx942": "MI300X_A1", "gfx950": "MI350"}
DEPENDS_ON_THE_COMPILER = re.compile(
    r"SQ_INSTS(_VALU|_VALU_INT..|_SALU|_SMEM.*)?$|SQ_(ACTIVE|THREAD)|[VS]ALUInsts|SFetch"
)
# Its class is modelled because a line that is read again may or may not be in L1. The copy reads each once.
STREAMING = ["TCP_TCC_READ_REQ_sum", "TCP_TOTAL_CACHE_ACCESSES_sum"]


class Count(NamedTuple):
    """The least and the most of silicon's launches, and what the model gives where that is not the least."""

    least: float
    most: float | None = None
    modelled: float | None = None

    @property
    def on_silicon(self):
        return self.least, self.least if self.most is None else self.most


COPY_ON_ALL = {
    "SQ_WAVES": Count(16_384),
    "SPI_CSN_NUM_THREADGROUPS": Count(4_096),
    "SQ_INSTS_VMEM_RD": Count(16_384),
    "SQ_INSTS_VMEM_WR": Count(16_384),
    "SQ_INSTS_BRANCH": Count(16_384),
    "TA_FLAT_WAVEFRONTS_sum": Count(32_768),
    "TD_LOAD_WAVEFRONT_sum": Count(32_768),
    "TCP_TOTAL_ACCESSES_sum": Count(2_097_152),
    "TCP_TCC_WRITE_REQ_sum": Count(131_072),
    "TCP_TOTAL_CACHE_ACCESSES_sum": Count(524_288),
}
NOT_IN_THE_MI350_RUN = ("SPI_CSN_NUM_THREADGROUPS", "SQ_INSTS_VMEM_RD", "SQ_INSTS_VMEM_WR")
COPY = {
    "gfx90a": {
        **COPY_ON_ALL,
        "TCP_TCC_READ_REQ_sum": Count(131_072),
        "TCC_REQ_sum": Count(200_735, 204_016, modelled=196_608),
        "TCC_MISS_sum": Count(131_081, 131_083, modelled=131_072),
        "TCC_HIT_sum": Count(69_652, 72_935, modelled=65_536),
        "FETCH_SIZE": Count(8_193, modelled=8_192),
        "WRITE_SIZE": Count(5_692, 8_192, modelled=8_192),
    },
    "gfx942": {
        **COPY_ON_ALL,
        "TCP_TCC_READ_REQ_sum": Count(65_536),
        "TCC_REQ_sum": Count(196_859, 197_471, modelled=196_608),
        "TCC_MISS_sum": Count(131_311, 131_325, modelled=131_072),
        "TCC_HIT_sum": Count(65_536, 66_160),
        "FETCH_SIZE": Count(8_206, 8_207, modelled=8_192),
        "WRITE_SIZE": Count(8_192),
    },
    "gfx950": {
        **{name: count for name, count in COPY_ON_ALL.items() if name not in NOT_IN_THE_MI350_RUN},
        "TCP_TCC_READ_REQ_sum": Count(65_536),
        "TCC_BUBBLE_sum": Count(0),
        "TCC_REQ_sum": Count(197_976, 198_002, modelled=196_608),
        "TCC_MISS_sum": Count(131_112, 131_138, modelled=131_072),
        "TCC_HIT_sum": Count(66_864, 66_864, modelled=65_536),
        "TCC_EA0_RDREQ_sum": Count(65_612, 65_640, modelled=65_536),
        "WRITE_SIZE": Count(8_192),
    },
}
MATRIX_PRODUCT = {
    "Wavefronts": Count(8_385),
    "VALUUtilization": Count(100),
    **dict.fromkeys(["VFetchInsts", "VWriteInsts", "LDSInsts", "GDSInsts"], Count(0)),
    "FETCH_SIZE": Count(1_552.6, 1_556.2, modelled=1_552),
    "TCC_MISS_sum": Count(29_194, 29_251, modelled=29_186),
    "L2CacheHit": Count(99.7, modelled=99.1),
    "TCC_HIT_sum": Count(8_863_041, 9_188_551, modelled=3_257_734),
    "WRITE_SIZE": Count(268.8, 275.2, modelled=2_096.3),
}


def must_be_equal(arch, name):
    is_exact = name_fidelity(load_catalogue(arch), name) == "exact"
    return name in STREAMING or (is_exact and not DEPENDS_ON_THE_COMPILER.match(name))


def check_table(gpu, table, measured):
    for name, count in table.items():
        if must_be_equal(gpu.arch, name):
            assert (measured[name],) * 2 == count.on_silicon, name
        else:
            assert measured[name] == pytest.approx(count.modelled or count.least, rel=0.001), name


def recorded_copies(arch):
    path = REFERENCE / "data" / "hardware-runs" / "vcopy" / MACHINES[arch] / "pmc_perf.csv"
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(params=["gfx90a", "gfx942", pytest.param("gfx950", marks=pytest.mark.rocm7)])
def gpu(request, tmp_path):
    return VirtualGpu(virtual_runtime(request.param), tmp_path)


def count_the_copy(gpu, names):
    program = portable_program() if gpu.arch == "gfx950" else gpu.build("counters")
    [measured] = counts(gpu.profile(["--pmc", *names], program, "measured_copy"), "copy(")
    return measured


def test_the_copy(gpu):
    table = COPY[gpu.arch]
    measured = count_the_copy(gpu, table)
    check_table(gpu, table, measured)
    for name in table.keys() & {"FETCH_SIZE", "WRITE_SIZE"}:
        assert measured[name] == pytest.approx(max(table[name].on_silicon), rel=0.05)


def test_the_matrix_product(mi210):
    table = MATRIX_PRODUCT
    [measured] = counts(
        mi210.profile(["--pmc", *table], mi210.build("counters"), "measured_product"), "product"
    )
    check_table(mi210, table, measured)


@needs_reference
def test_every_exact_counter_that_amd_recorded_for_the_copy(gpu):
    launches = recorded_copies(gpu.arch)
    catalogue = load_catalogue(gpu.arch)
    names = [name for name in launches[0] if name in catalogue and must_be_equal(gpu.arch, name)]
    assert len(names) >= 60
    measured = count_the_copy(gpu, names)
    for launch in launches:
        assert measured == {name: float(launch[name]) for name in names}


@needs_reference
@pytest.mark.parametrize("arch", MACHINES)
def test_silicons_counts_for_the_copy_are_amds(arch):
    launches = recorded_copies(arch)
    for name in COPY[arch].keys() - {"FETCH_SIZE", "WRITE_SIZE"}:  # which are worked out from requests
        values = [float(launch[name]) for launch in launches]
        assert COPY[arch][name].on_silicon == (min(values), max(values)), name
