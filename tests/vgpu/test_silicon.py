"""The comparison with real GPUs in docs/virtual-gpu.md. Its tables are what these tests check."""

import csv
import re

import pytest
from support.reference import REFERENCE, needs_reference
from support.rocm import ROOT
from support.virtual import counts

from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.run._fidelity import name_fidelity

MACHINES = {"gfx90a": "MI200", "gfx942": "MI300X_A1"}
DEPENDS_ON_THE_COMPILER = re.compile(
    r"SQ_INSTS(_VALU|_VALU_INT..|_SALU|_SMEM.*)?$|SQ_(ACTIVE|THREAD)|[VS]ALUInsts|SFetch"
)
# Its class is modelled because a line that is read again may or may not be in L1. The copy reads each once.
STREAMING = ["TCP_TCC_READ_REQ_sum", "TCP_TOTAL_CACHE_ACCESSES_sum"]


def published(heading, column):
    """For each counter in the table under this heading: the range on silicon, and the virtual GPU's value."""
    section = (
        (ROOT / "docs" / "virtual-gpu.md").read_text().partition(f"### {heading}\n")[2].partition("\n#")[0]
    )
    rows = [line.replace(",", "").split("|")[1:] for line in section.splitlines() if line.startswith("| `")]
    assert rows
    return {
        name: ([float(end) for end in cells[column].split(" to ")], float(cells[column + 1]))
        for cells in rows
        for name in re.findall(r"`(\w+)`", cells[0])
    }


def must_be_equal(arch, name):
    is_exact = name_fidelity(load_catalogue(arch), name) == "exact"
    return name in STREAMING or (is_exact and not DEPENDS_ON_THE_COMPILER.match(name))


def check_table(gpu, table, measured):
    for name, (on_silicon, virtual) in table.items():
        if must_be_equal(gpu.arch, name):
            assert [measured[name]] == on_silicon, name
        if not DEPENDS_ON_THE_COMPILER.match(name):
            assert measured[name] == pytest.approx(virtual, rel=0.001), name


def recorded_copies(arch):
    path = REFERENCE / "data" / "hardware-runs" / "vcopy" / MACHINES[arch] / "pmc_perf.csv"
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_copy(gpu):
    table = published("A copy", 2 if gpu.arch == "gfx90a" else 4)
    [measured] = counts(gpu.profile(["--pmc", *table], gpu.build("counters"), "measured_copy"), "copy(")
    check_table(gpu, table, measured)
    for name in ("FETCH_SIZE", "WRITE_SIZE"):
        assert measured[name] == pytest.approx(max(table[name][0]), rel=0.05)


def test_the_matrix_product(mi210):
    table = published("A matrix product", 2)
    [measured] = counts(
        mi210.profile(["--pmc", *table], mi210.build("counters"), "measured_product"), "product"
    )
    check_table(mi210, table, measured)


@needs_reference
def test_every_exact_counter_that_amd_recorded_for_the_copy(gpu):
    launches = recorded_copies(gpu.arch)
    catalogue = load_catalogue(gpu.arch)
    names = [name for name in launches[0] if name in catalogue and must_be_equal(gpu.arch, name)]
    assert len(names) > 60
    [measured] = counts(gpu.profile(["--pmc", *names], gpu.build("counters"), "measured_copy"), "copy(")
    for launch in launches:
        assert measured == {name: float(launch[name]) for name in names}


@needs_reference
@pytest.mark.parametrize(("arch", "column"), [("gfx90a", 2), ("gfx942", 4)])
def test_the_published_figures_are_amds(arch, column):
    launches = recorded_copies(arch)
    table = {name: ends for name, (ends, _) in published("A copy", column).items() if name in launches[0]}
    assert len(table) > 15
    for name, ends in table.items():
        values = [float(launch[name]) for launch in launches]
        assert (ends[0], ends[-1]) == (min(values), max(values)), name
