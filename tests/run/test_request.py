"""What a request holds, and the plan that follows from it."""

import pytest

from rocprofpy import RocprofpyError
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.binaries._names import demangle
from rocprofpy.run._filters import Filters
from rocprofpy.run._options import OutputOptions, TraceOptions
from rocprofpy.run._plan import make_plan
from rocprofpy.run._request import make_request

JOBS = """\
jobs:
- {pmc: [SQ_WAVES], kernel_include_regex: a, kernel_exclude_regex: b, hip_trace: true, output_format: [csv]}
- {pmc: [SQ_INSTS], stats: true, output_format: [json], output_file: one}
- {pmc: [SQ_INSTS], output_file: two}
"""
SYMBOLS = {
    "fill": "_Z4fillPi.kd",
    "twice": "_Z10fill_twicePi.kd",
    "pointers": "_Z4copyPPf.kd",
    "gemm4": "_ZN4blas4gemmIfLi4EEEvPT_.kd",
    "gemm8": "_ZN4blas4gemmIfLi8EEEvPT_.kd",
}


def test_arguments_and_an_input_file_make_one_request(tmp_path):
    (tmp_path / "in.yaml").write_text(JOBS)
    request = make_request(
        input_file=tmp_path / "in.yaml",
        filters=Filters(include_regex="c"),
        traces=TraceOptions(frozenset(["marker_trace"])),
        output=OutputOptions(truncate_kernels=True),
    )
    assert request.jobs[0].filters == Filters(include_regex="c", exclude_regex="b")
    assert (request.tracing.kinds, request.tracing.kernels) == (("hip_api", "marker_api"), False)
    assert request.output == OutputOptions(("csv", "json"), stats=True, truncate_kernels=True)
    assert request.warnings == (
        "The jobs differ in output_file. They are merged into one result, under one.",
    )


def test_a_name_from_a_file_of_definitions_cannot_be_a_columns(tmp_path):
    (tmp_path / "own.xml").write_text("<gfx90a><metric name=duration_ns expr=SQ_WAVES ></metric></gfx90a>")
    (tmp_path / "in.yaml").write_text(f"jobs: [{{pmc: duration_ns, extra_counters: {tmp_path}/own.xml}}]")
    with pytest.raises(RocprofpyError, match="Every run has a duration_ns"):
        make_plan(make_request(input_file=tmp_path / "in.yaml"), ["gfx90a"], virtual=False)


def counters_by_pass(*groups, architecture="gfx90a"):
    plan = make_plan(make_request(pmc=groups), [architecture], virtual=False)
    return [[slot.key for slot in planned.groups[architecture][0].slots] for planned in plan.passes]


def test_passes_share_a_count_of_instructions_where_that_costs_no_pass():
    assert counters_by_pass("SQ_WAVES") == [["SQ_WAVES"]]
    assert counters_by_pass("SQ_WAVES", "TCC_HIT") == [["SQ_WAVES", "SQ_INSTS"], ["TCC_HIT", "SQ_INSTS"]]
    assert counters_by_pass("SQ_WAVES", "GL2C_HIT", architecture="gfx1100")[1] == [
        "GL2C_HIT",
        "SQ_INSTS_VALU",
    ]
    full = [f"SQ_INSTS_{kind}" for kind in ("VALU", "SALU", "SMEM", "VMEM", "LDS", "GDS", "BRANCH", "FLAT")]
    assert counters_by_pass(" ".join(full), "TCC_HIT") == [full, ["TCC_HIT", "SQ_INSTS_VALU"]]


@pytest.mark.parametrize(
    ("pattern", "mangled", "expected"),
    [
        ("fill", False, {"fill", "twice"}),
        ("^fill$", False, {"fill"}),
        ("fill(int*)", False, {"fill"}),
        ("copy(float**)", False, {"pointers"}),
        ("^gemm$", False, {"gemm4", "gemm8"}),
        ("gemm<float,4>", False, {"gemm4"}),
        ("gem...,8>", False, {"gemm8"}),
        ("^_Z4fillPi$", False, {"fill"}),
        ("Li8E", True, {"gemm8"}),
        ("Li8E", False, set()),
        ("^(?!.*blas)", False, {"fill", "twice", "pointers"}),
    ],
)
def test_a_name_that_a_table_shows_works_as_a_filter(pattern, mangled, expected):
    def selected(kernels):
        return {key for key, symbol in SYMBOLS.items() if kernels.selects(demangle(symbol), symbol)}

    assert selected(KernelFilter(pattern, mangled=mangled)) == expected
    assert selected(KernelFilter(None, pattern, mangled=mangled)) == SYMBOLS.keys() - expected
