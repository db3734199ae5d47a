import pytest

from rocprofpy import RocprofpyError
from rocprofpy.metrics._catalogue import ARCHITECTURES
from rocprofpy.run._presets import expand_presets, placeholders
from rocprofpy.run._schedule import Definitions, make_schedule
from rocprofpy.run._tracing import Tracing
from rocprofpy.run.inputs._job import Job


def schedule(presets, *architectures, virtual=False):
    jobs = expand_presets([Job((placeholders([presets]),))], architectures, Definitions(), virtual)
    options = {"virtual": virtual, "single_pass": False, "tracing": Tracing(), "serialize": True}
    return make_schedule(jobs, architectures, Definitions(), **options)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_has_the_presets_that_it_has_counters_for(architecture):
    passes = {name: len(schedule(name, architecture).passes) for name in ("instructions", "lds", "memory")}
    assert passes == {"instructions": 1, "lds": 1, "memory": 2}
    full = schedule("full", architecture)
    assert (len(full.passes) <= 4, full.warnings) == (True, [])
    if architecture.startswith(("gfx90a", "gfx94", "gfx95")):
        assert set(schedule("roofline", architecture).names) < set(full.names)
    else:
        with pytest.raises(RocprofpyError, match="It has instructions, memory, lds, full"):
            schedule("roofline", architecture)


def test_the_virtual_gpu_is_asked_only_for_what_it_has():
    assert "VALUBusy" in schedule("full", "gfx942").names
    virtual = schedule("full", "gfx942", virtual=True)
    assert ("VALUBusy" in virtual.names, virtual.warnings) == (False, [])


def test_a_desktop_s_own_gpu_does_not_narrow_a_preset():
    assert schedule("Memory,lds", "gfx1030", "gfx90a").names == schedule("memory lds", "gfx90a").names


def test_an_unknown_preset_is_refused(cli):
    assert "Choose from instructions" in cli("run", "--preset", "all", "--", "true", status=2).stderr
