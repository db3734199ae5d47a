"""Which GPUs a run gets. The machines here are folders that look like the driver's."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from support.profiler import COMMAND

from rocprofpy import RocprofpyError
from rocprofpy.run._doctor import check_up, judge_counts
from rocprofpy.run._hardware import has_amd_gpu, topology_folder
from rocprofpy.run._machine import open_machine
from rocprofpy.run._pass_config import counting_gpus
from rocprofpy.run._plan import make_plan
from rocprofpy.run._request import make_request

without_a_gpu = pytest.mark.skipif(has_amd_gpu(Path("/")), reason="this machine has an AMD GPU")


def choose(device, root):
    said = []
    with open_machine(device, {}, said.append, root) as machine:
        return machine.kind, said


def add_card(root, vendor, kind):
    card = root / "sys/bus/pci/devices/0000:03:00.0"
    card.mkdir(parents=True)
    (card / "vendor").write_text(f"{vendor}\n")
    (card / "class").write_text(f"{kind}\n")


@pytest.fixture
def gpu_machine(tmp_path):
    with open_machine("virtual", {}, print) as machine:
        shutil.copytree(machine.nodes[0].folder.parents[1], topology_folder(tmp_path))
    (tmp_path / "dev/dri").mkdir(parents=True)
    (tmp_path / "dev/kfd").touch()
    (tmp_path / "dev/dri/renderD128").touch()
    return tmp_path


def test_auto_takes_a_gpu_that_is_there(gpu_machine):
    assert choose("auto", gpu_machine) == ("hardware", [])
    assert choose("virtual", gpu_machine) == ("virtual", [])


def test_auto_says_in_one_line_that_it_simulates(tmp_path):
    add_card(tmp_path, "0x10de", "0x030000")
    kind, [line] = choose("auto", tmp_path)
    assert kind == "virtual"
    assert "no AMD GPU" in line


def test_hardware_never_falls_back(tmp_path):
    with pytest.raises(RocprofpyError, match="no AMD GPU"):
        choose("hardware", tmp_path)


@pytest.mark.parametrize("kind", ["0x030000", "0x038000", "0x120000"])
def test_a_gpu_without_its_driver_is_an_error(tmp_path, kind):
    add_card(tmp_path, "0x1002", kind)
    with pytest.raises(RocprofpyError, match="modprobe amdgpu"):
        choose("auto", tmp_path)


@pytest.mark.parametrize("node", ["dev/kfd", "dev/dri/renderD128"])
def test_a_gpu_that_the_container_lacks_is_an_error(gpu_machine, node):
    (gpu_machine / node).unlink()
    with pytest.raises(RocprofpyError, match=f"{node} does not exist.*--device /dev/kfd"):
        choose("auto", gpu_machine)


def test_a_gpu_that_the_user_may_not_open_is_an_error(gpu_machine):
    (gpu_machine / "dev/kfd").unlink()
    (gpu_machine / "dev/kfd").symlink_to("/proc/sys/kernel/osrelease")  # not even root may write it
    with pytest.raises(RocprofpyError, match=r"usermod -aG|Read-only"):
        choose("auto", gpu_machine)


@without_a_gpu
def test_list_agents(profiler):
    ended = profiler.command("list-agents")
    assert "virtual" in ended.stderr
    assert ended.stdout.splitlines()[-1].split()[:5] == ["1", "0", "gfx90a", "virtual", "104"]
    agents = json.loads(profiler.command("list-agents", "--device", "virtual:gfx90a,gfx942", "--json").stdout)
    assert [agent["architecture"] for agent in agents] == ["CPU", "gfx90a", "gfx942"]


def test_doctor_proves_the_path(profiler, runtime):
    ended = profiler.command(
        "doctor", "--device", profiler.device, "--runtime", runtime.library("hsa-runtime64")
    )
    assert ended.status == 0, ended.stdout
    assert "ok    Counting     GPU 0 ran 1234 waves, and SQ_WAVES is 1234." in ended.stdout


@pytest.mark.parametrize(
    ("options", "environment", "message"),
    [
        (["--runtime", "."], {}, "FAIL  Runtime      libhsa-runtime64.so was not found. Install ROCm"),
        ([], {"ROCPROFPY_AQLPROFILE": "."}, "FAIL  aqlprofile   ROCPROFPY_AQLPROFILE is '.'"),
        (
            [],
            {"ROCR_VISIBLE_DEVICES": "-1"},
            "FAIL  Counting     The program that runs the known kernel saw no GPU",
        ),
    ],
)
def test_doctor_names_what_is_wrong(profiler, options, environment, message):
    ended = profiler.command("doctor", *options, env=environment)
    assert ended.status == 1
    assert message in ended.stdout


@pytest.fixture
def radeon(gpu_machine):
    def in_power_state(level):
        properties = topology_folder(gpu_machine) / "nodes/1/properties"
        properties.write_text(properties.read_text().replace("90010", "110000"))
        card = gpu_machine / "sys/class/drm/renderD128/device"
        card.mkdir(parents=True)
        (card / "power_dpm_force_performance_level").write_text(f"{level}\n")
        return gpu_machine

    return in_power_state


@pytest.mark.parametrize(("level", "status"), [("auto", "FAIL"), ("profile_standard", "ok")])
def test_doctor_on_a_radeon(radeon, level, status):
    findings = check_up("auto", None, {"ROCPROFPY_AQLPROFILE": "none"}, radeon(level))
    found = {finding.subject: finding for finding in itertools.islice(findings, 5)}
    assert (found["Permissions"].status, found["Power state"].status) == ("ok", status)
    assert ("stable_std" in found["Power state"].text) == (status == "FAIL")
    assert "gfx1100 need it" in found["aqlprofile"].text


def test_doctor_stops_at_a_gpu_that_cannot_be_reached(gpu_machine):
    (gpu_machine / "dev/kfd").unlink()
    [(status, _, text)] = check_up("auto", None, {}, gpu_machine)
    assert status == "FAIL"
    assert "--device /dev/kfd" in text


def test_a_radeons_power_state_is_named_before_the_first_pass(radeon):
    with open_machine("auto", {}, print, radeon("auto")) as machine:
        counting, tracing = (
            make_plan(make_request(pmc=pmc), ["gfx1100"], virtual=False) for pmc in (["SQ_WAVES"], [])
        )
        [warning] = machine.power_state_warnings(counting_gpus(counting, machine.gpus))
        assert "amd-smi set -g 0 -l stable_std" in warning
        assert machine.power_state_warnings(counting_gpus(tracing, machine.gpus)) == []


@pytest.mark.parametrize(
    ("counts", "statuses"),
    [([1234], ["ok"]), ([2397, 1234], ["ok", "note"]), ([2397] * 5, ["FAIL"]), ([0], ["FAIL"])],
)
def test_doctor_tries_again_when_a_desktop_has_added_waves(gpu_machine, counts, statuses):
    remaining = list(counts)
    with open_machine("auto", {}, print, gpu_machine) as machine:
        plan = make_plan(make_request(pmc=["SQ_WAVES"]), machine.architectures, virtual=False)
        lines = list(judge_counts(lambda: {1: remaining.pop(0)}, machine, plan))
    assert ([line.status for line in lines], remaining) == (statuses, [])


@pytest.mark.virtual_only
def test_a_desktops_own_gpu_is_a_note_for_doctor_and_no_warning_unless_it_is_used(profiler, launching):
    properties = "$ROCPROFPY_VGPU/topology/nodes/2/properties"
    disguise = f"sed -i 's/version 90010/version 100306/; s/^device_id .*/device_id 0/' {properties}"
    script = f'{disguise}; "$@" doctor && "$@" run --pmc SQ_WAVES -f csv -- {launching("empty:1")}'
    ended = profiler.command(
        "emulate", "--device", "virtual:gfx90a,gfx90a", "--", "sh", "-c", script, "sh", *COMMAND
    )
    assert ended.status == 0, ended.stdout
    assert "note  Counting     GPU 1 cannot count." in ended.stdout
    assert "gfx1036" not in ended.stderr


def test_wsl_is_named(tmp_path):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/dxg").touch()
    kind, [line] = choose("auto", tmp_path)
    assert (kind, line.startswith("WSL is not supported")) == ("virtual", True)
    with pytest.raises(RocprofpyError, match="WSL is not supported"):
        choose("hardware", tmp_path)
