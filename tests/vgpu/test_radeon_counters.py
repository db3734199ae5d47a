"""AMD's aqlprofile builds the streams, the profiler corrects them, and the virtual Radeons run them."""

import json

import pytest
from support.profiler import Profiler
from support.virtual import counts, portable_program

from rocprofpy.vgpu._devices import find_device

pytestmark = pytest.mark.rocm7
WAVES = (1 << 20) // 32
# Of the same copy on a gfx1151. docs/virtual-gpu.md names the source.
IN_EACH_WAVE_ON_SILICON = {
    "SQ_INSTS_FLAT": 2,
    "SQ_INSTS_TEX_LOAD": 0,
    "SQ_INSTS_TEX_STORE": 0,
    "SQ_INSTS_LDS": 0,
}
L2_ON_SILICON = {"GL2C_HIT_sum": 65_554, "GL2C_MISS_sum": 131_091, "FETCH_SIZE": 8193.3, "WRITE_SIZE": 8192}


@pytest.fixture
def radeon(request, tmp_path):
    return Profiler(tmp_path, f"virtual:{request.param}")


def on(*devices):
    return pytest.mark.parametrize("radeon", devices, indirect=True)


def places_with_counts(result, kernel, name):
    """Each sample that is not 0, by its engine, array, WGP and instance."""
    dimensions = [f"DIMENSION_{own}" for own in ("SHADER_ENGINE", "SHADER_ARRAY", "WGP", "INSTANCE")]
    return {
        tuple(int(row[own] or 0) for own in dimensions): float(row["Counter_Value"])
        for row in result.kernels("counter_instances")
        if row["Counter_Name"] == name and kernel in row["Kernel_Name"] and float(row["Counter_Value"])
    }


@on("gfx1100", "rx7900xt", "rx9070")
def test_every_part_of_the_card_is_counted_once(radeon):
    device = find_device(radeon.device.partition(":")[2])
    names = ["SQ_WAVES", *IN_EACH_WAVE_ON_SILICON, *L2_ON_SILICON, "GL2C_MISS", "GL2C_EA_RDREQ_128B_sum"]
    names += ["TA_BUFFER_LOAD_WAVEFRONTS", "TA_BUFFER_STORE_WAVEFRONTS"]
    options = ["-f", "csv", "csv-instances", "--pmc", *names]
    result = radeon.run(options, portable_program(), "measured_copy", "descriptors")
    assert "power state" not in result.stderr

    [copy] = counts(result, "copy(")
    assert copy["SQ_WAVES"] == WAVES
    assert {name: copy[name] / WAVES for name in IN_EACH_WAVE_ON_SILICON} == IN_EACH_WAVE_ON_SILICON
    # A gfx1201 makes a request for each 256 bytes, and FETCH_SIZE must see those.
    assert copy["GL2C_EA_RDREQ_128B_sum"] == (0 if device.architecture == "gfx1201" else 65_536)
    comparable = ["FETCH_SIZE", "WRITE_SIZE"] if device.architecture == "gfx1201" else L2_ON_SILICON
    for name in comparable:
        assert copy[name] == pytest.approx(L2_ON_SILICON[name], rel=0.001), name
    assert len(places_with_counts(result, "copy(", "GL2C_MISS")) == device.l2_channels

    [buffered] = counts(result, "by_descriptor")
    assert [buffered[f"SQ_INSTS_TEX_{kind}"] for kind in ("LOAD", "STORE")] == [2 * 1920, 1920]
    assert [buffered[f"TA_BUFFER_{kind}_WAVEFRONTS"] for kind in ("LOAD", "STORE")] == [2 * 1920, 1920]
    everywhere = {(e, a, w) for e in range(device.shader_engines) for a in range(2) for w in range(4)}
    present = everywhere - set(device.fused_off)
    assert places_with_counts(result, "by_descriptor", "SQ_WAVES").keys() == {(*own, 0) for own in present}
    by_unit = places_with_counts(result, "by_descriptor", "TA_BUFFER_STORE_WAVEFRONTS")
    assert by_unit.keys() == {(*own, unit) for own in present for unit in (0, 1)}


@on("rx7900xt", "gfx1201")
def test_the_full_preset_gives_verdicts_and_findings(radeon):
    result = radeon.run("--preset full", portable_program(), "measured_copy", "limits")
    assert "power state" not in result.stderr
    report = json.loads(radeon.command("report", result.folder, "--json").stdout)
    rows = {row["kernel_name"].partition("(")[0]: row for row in report["groups"]}
    expected = {"copy": "memory", "arithmetic": "valu", "down_a_column": "lds", "matrix_product": None}
    assert {name: rows[name]["verdict"]["limit"] for name in expected} == expected
    assert "a counter for the matrix cores" in rows["matrix_product"]["verdict"]["missing"]
    findings = {name: [own["id"] for own in rows[name]["findings"]] for name in expected}
    assert findings == {name: ["lds-conflicts"] if name == "down_a_column" else [] for name in expected}


@on("gfx1100", "gfx1201")
def test_a_kernel_that_l2_limits_has_its_gather_named_and_a_verdict_in_any_grouping(radeon):
    program = portable_program("-gline-tables-only")
    near, far = (
        radeon.run("--preset verdict --by-line --launch-stacks", program, case).folder
        for case in ("near_lookups", "far_lookups")
    )

    def only_row(*options):
        [row] = json.loads(radeon.command("report", far, "--json", *options).stdout)["groups"]
        return row

    for options in [], ["--pmc", "GL2C_HIT_sum"]:
        assert "table[" in only_row(*options)["hot_lines"][0]["text"]
    for grouping in "kernel", "stack", "gpu":
        assert only_row("--group-by", grouping)["verdict"]["limit"] == "l2"
    [worst, *_] = json.loads(radeon.command("diff", near, far, "--json").stdout)["worse_lines"]
    assert "table[" in worst["text"]


@on("gfx942,gfx1100")
@pytest.mark.parametrize(
    ("gpu", "counted", "empty"), [("0", "SQ_LDS", "SQC_LDS"), ("1", "SQC_LDS", "SQ_LDS")]
)
def test_beside_an_instinct_each_counts_its_own_form_of_a_preset(radeon, gpu, counted, empty):
    result = radeon.run(
        "--preset lds --by-line", portable_program(), "limits", env={"HIP_VISIBLE_DEVICES": gpu}
    )
    [launch] = counts(result, "down_a_column")
    assert launch[f"{counted}_BANK_CONFLICT"] > 0
    assert launch.get(f"{empty}_BANK_CONFLICT") is None


@on("gfx942,gfx1100")
def test_a_chosen_gpu_that_lacks_a_counter_is_not_said_to_have_run_nothing(radeon):
    options, chosen = "--gpu 1 --pmc TCC_HIT_sum", {"HIP_VISIBLE_DEVICES": "1"}
    result = radeon.run(options, portable_program(), "descriptors", env=chosen)
    assert "Kernels on gfx1100 are traced without counters" in result.stderr
    assert "matched no dispatch" not in result.stderr


@on("rx7900xt,rx9070:power=auto")
def test_doctor_counts_on_cut_down_cards_and_names_the_one_in_the_wrong_power_state(radeon):
    ended = radeon.command("doctor", "--device", radeon.device)
    text = " ".join(ended.stdout.split())
    assert (ended.status, text.count("FAIL"), text.count("1234 waves, and SQ_WAVES is 1234")) == (1, 1, 2)
    assert "GPU 0 is in profile_standard." in text
    assert "GPU 1 is in auto. Most counters read zero" in text


@on("gfx1100:power=auto")
def test_the_power_state_that_reads_zeros_is_named_and_gives_no_verdict(radeon):
    result = radeon.run("--preset verdict", portable_program(), "limits")
    assert result.counter("SQ_WAVES") == [192 * 8, 192, 192]
    assert result.counter("SQ_INSTS_VALU") == result.counter("FETCH_SIZE") == [0, 0, 0]
    said = " ".join(result.stderr.split())
    assert said.index("GPU 0 is in auto") < said.index("Zero in every dispatch")
    assert "this GPU needs a stable power state" in said + " ".join(result.stdout.split())
