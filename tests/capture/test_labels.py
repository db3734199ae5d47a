"""Triton's configurations in kernels' names. tests/libraries/test_triton.py has Triton itself."""

import json

import polars as pl

from rocprofpy.analysis._pairing import renamed_kernels
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.binaries._names import base_name
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._labels import with_labels
from rocprofpy.hsa.shim._triton_script import LABELS

FIRST, SECOND = "matmul<BLOCK=64,num_stages=1>", "matmul<BLOCK=64,num_stages=2>"


def test_configurations_with_the_same_code_are_told_apart_by_their_loads(tmp_path):
    labels = [
        {"content_hash": "same", "before_ns": time, "configuration": {"BLOCK": "64", "num_stages": stages}}
        for time, stages in [(150, "2"), (0, "1")]
    ]
    (tmp_path / LABELS).write_text("".join(json.dumps(label) + "\n" for label in labels) + '{"content_ha')
    loads = pl.DataFrame(
        {"code_object_id": [1, 2, 3], "content_hash": ["same", "same", "other"], "loaded_ns": [110, 210, 310]}
    )
    kernels = pl.DataFrame({"code_object_id": [1, 2, 3], "kernel_name": "matmul"})
    assert with_labels(kernels, loads, tmp_path, Clock(10))["kernel_name"].to_list() == [
        FIRST,
        SECOND,
        "matmul",
    ]


def test_the_bare_name_still_serves():
    assert base_name(FIRST) == "matmul"
    assert KernelFilter("^matmul$").selects(FIRST)
    assert [KernelFilter(FIRST).selects(name) for name in (FIRST, SECOND)] == [True, False]
    assert renamed_kernels([FIRST], [SECOND]) == {SECOND: FIRST}
    assert renamed_kernels(["matmul"], [SECOND]) == {SECOND: "matmul"}
