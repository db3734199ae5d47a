"""What the controller prepares is what sessions then ask for."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from rocprofpy._errors import RocprofpyError
from rocprofpy.api._packets_ahead import build_ahead
from rocprofpy.hsa.shim import _builders
from rocprofpy.run._machine import open_machine
from rocprofpy.run._pass_config import make_pass_config
from rocprofpy.run._plan import make_plan
from rocprofpy.run._request import make_request


def test_a_preset_finds_its_packets_built_and_nothing_is_built_after_the_end(monkeypatch):
    builders, runtime = _builders.Builders({"ROCPROFPY_AQLPROFILE": "none"}, print), Path("runtime")
    with open_machine("virtual", os.environ, print) as machine, closing(builders):
        [gpu] = machine.gpus
        build_ahead(builders, machine, runtime, gpu)
        monkeypatch.delattr(_builders, "BufferSets")
        plan = make_plan(make_request(presets=["memory"], rotate=True), ["gfx90a"], virtual=True)
        groups = make_pass_config(plan, plan.passes[0], machine).groups[gpu.agent_id]
        builder = builders.for_gpu(gpu, runtime, reads_apart=False)
        assert [builders.buffer_sets(builder, gpu, own, False).output_bytes > 0 for own in groups] == [
            True
        ] * 2
    with pytest.raises(RocprofpyError, match="ending"):
        builders.for_gpu(gpu, runtime, reads_apart=True)
