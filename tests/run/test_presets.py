import pytest

from rocprofpy import RocprofpyError
from rocprofpy.metrics._catalogue import ARCHITECTURES
from rocprofpy.run._plan import make_plan
from rocprofpy.run._request import make_request


def plan(presets, *architectures, virtual=False):
    return make_plan(make_request(presets=[presets]), architectures, virtual=virtual)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_has_the_presets_that_it_has_counters_for(architecture):
    passes = {name: len(plan(name, architecture).passes) for name in ("instructions", "lds", "memory")}
    assert passes == {
        "instructions": 2 if architecture.startswith("gfx115") else 1,
        "lds": 1,
        "memory": 3 if architecture == "gfx906" else 2,
    }
    if architecture.startswith("gfx1"):
        assert len(plan("verdict", architecture).passes) == 2
    full = plan("full", architecture)
    assert (len(full.passes) <= 5, full.warnings) == (True, [])
    if architecture.startswith(("gfx90a", "gfx94", "gfx95")):
        assert set(plan("roofline", architecture).names) < set(full.names)
        assert len(plan("verdict", architecture).passes) == 2
    else:
        with pytest.raises(RocprofpyError, match=r"It has (verdict, )?instructions, memory, lds, full"):
            plan("roofline", architecture)


def test_the_virtual_gpu_is_asked_only_for_what_it_has():
    assert "VALUBusy" in plan("full", "gfx942").names
    virtual = plan("full", "gfx942", virtual=True)
    assert ("VALUBusy" in virtual.names, virtual.warnings) == (False, [])


@pytest.mark.parametrize("architecture", ["gfx90a", "gfx942"])
def test_the_verdict_takes_two_passes_on_the_virtual_gpu_too(architecture):
    virtual = plan("verdict", architecture, virtual=True)
    assert (len(virtual.passes), virtual.warnings) == (2, [])
    assert "SQ_INSTS_VALU_MFMA_MOPS_F16" in virtual.names  # for the busy cycles that it cannot give


def test_unlike_gpus_each_count_a_preset_as_they_would_alone():
    both = plan("Memory,lds", "gfx1030", "gfx90a")
    for architecture in "gfx1030", "gfx90a":
        alone = [own.groups[architecture] for own in plan("memory lds", architecture).passes]
        assert [own.groups[architecture] for own in both.passes if own.groups[architecture]] == alone
    assert not both.uncounted


def test_a_gpu_that_lacks_a_preset_leaves_it_to_the_other():
    both = plan("roofline", "gfx1030", "gfx90a")
    assert both.names == plan("roofline", "gfx90a").names
    assert "gfx1030 lacks the counters of the preset roofline" in both.uncounted["gfx1030"]


def test_an_unknown_preset_is_refused(cli):
    assert "Choose from verdict, instructions" in cli("run", "--preset", "all", "--", "true", status=2).stderr
