"""Reading the files that `-i` takes."""

import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.reference import REFERENCE, needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._grouping import group_counters
from rocprofpy.run._filters import Filters, Interval, parse_dispatch_range, parse_iteration_ranges
from rocprofpy.run._options import OutputOptions, TraceOptions
from rocprofpy.run.inputs._job import Job
from rocprofpy.run.inputs._reader import read_input_file

TEXT = """\
# Two passes
pmc: SQ_WAVES, TCC_HIT[3] SQ:4,
  pmc : FetchSize  # a remark
# pmc: L2CacheHit
range: 3 : 9
gpu: 0 2
kernel: copy, gemm<float, 4>
"""
XML = """\
# One pass
<metric name=SQ_WAVES,TCC_HIT[3] ></metric>
<metric name="SQ:4" range="3:9" gpu_index="0,2"
  kernel="copy,gemm<float, 4>"></metric>
"""
YAML = """\
jobs:
  - pmc: [SQ_WAVES, "TCC_HIT[3]"]
    kernel_include_regex: "gemm.*"
    kernel_exclude_regex: ""
    kernel_iteration_range: ["[1-2]", 5]
    output_file: 007
    output_directory: " out "
    output_format: [CSV, perfetto]
    truncate_kernels: true
    hip_trace: false
  - pmc_groups:
      - [SQ_WAVES]
      - [GRBM_COUNT, FetchSize]
    pmc_group_interval: 4
    kernel_trace: yes
    extra_counters: mine.yaml
"""
JSON = json.dumps(yaml.load(YAML, yaml.BaseLoader), indent="\t")
LEGACY_FILTERS = Filters(
    kernel_substrings=("copy", "gemm<float, 4>"), dispatches=(Interval(4, 9),), gpus=(0, 2)
)
KERNEL_TRACE = TraceOptions(frozenset(["kernel_trace"]))
JOBS = (
    Job(
        (("SQ_WAVES", "TCC_HIT[3]"),),
        Filters(include_regex="gemm.*", iterations=(Interval(1, 2), Interval(5, 5))),
        prefix="007",
        directory="out",
        output=OutputOptions(("CSV", "perfetto"), truncate_kernels=True),
    ),
    Job(
        (("SQ_WAVES",), ("GRBM_COUNT", "FetchSize")),
        traces=KERNEL_TRACE,
        rotate_every=4,
        extra_counters=(Path("mine.yaml"),),
    ),
)
SAMPLES = {
    "a.txt": (TEXT, (Job((("SQ_WAVES", "TCC_HIT[3]", "SQ:4"), ("FetchSize",)), LEGACY_FILTERS),)),
    "a.xml": (XML, (Job((("SQ_WAVES", "TCC_HIT[3]", "SQ:4"),), LEGACY_FILTERS),)),
    "a.YAML": (YAML, JOBS),
    "a.json": (JSON, JOBS),
}
KEYS = r"\b(pmc|range|gpu|kernel|metric|name|jobs|output_format|hip_trace)\b"
RESPELLINGS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "upper-case keys": lambda text: re.sub(KEYS, lambda key: key[0].upper(), text),
    "tabs": lambda text: text.replace(": ", ":\t"),
}


def read(folder, name, text):
    path = folder / name
    path.write_bytes(text.encode())
    return read_input_file(path)


@pytest.mark.parametrize("respelling", RESPELLINGS)
@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_however_it_was_saved(tmp_path, name, respelling):
    text, jobs = SAMPLES[name]
    result = read(tmp_path, name, RESPELLINGS[respelling](text))
    assert (result.jobs, result.warnings) == (jobs, ())


def test_json_that_yaml_would_refuse(tmp_path):
    job = {"pmc": ["SQ_WAVES"], "output_file": "run \N{ROCKET}", "stats": True, "output_directory": None}
    text = json.dumps({"jobs": [job]}, separators=("\n,", "\n:"))
    [found] = read(tmp_path, "a.json", text).jobs
    assert found == Job((("SQ_WAVES",),), prefix="run \N{ROCKET}", output=OutputOptions(stats=True))
    assert found.key_origins["stats"] == f"{tmp_path}/a.json:6"


def test_a_comment_may_be_in_another_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes("# größe\npmc: SQ_WAVES".encode("latin-1"))
    assert read_input_file(tmp_path / "a.txt").jobs[0].groups == (("SQ_WAVES",),)


def test_groups_and_keys_know_their_lines(tmp_path):
    assert read(tmp_path, "a.txt", TEXT).jobs[0].group_origins == (
        f"{tmp_path}/a.txt:2",
        f"{tmp_path}/a.txt:3",
    )
    first, second = read(tmp_path, "a.yml", YAML).jobs
    assert first.key_origins["output_format"] == f"{tmp_path}/a.yml:8"
    assert second.group_origins == (f"{tmp_path}/a.yml:12", f"{tmp_path}/a.yml:13")


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("pmc: A B, C", Job((("A", "B", "C"),))),
        ("pmc: [[A], [B, C]]", Job((("A",), ("B", "C")))),
        ("pmc_groups: [A B, C]", Job((("A", "B"), ("C",)), rotate_every=1)),
        ("kernel-trace: True", Job(traces=KERNEL_TRACE)),
    ],
)
def test_other_ways_to_write_a_job(tmp_path, job, expected):
    assert read(tmp_path, "a.yaml", f"jobs:\n- {job}").jobs == (expected,)


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("a.txt", "pmc:\ngpu:\nrange:\nkernel:", " names no counters"),
        ("a.txt", "pmc: A\nrange: 0 : 0", ":2: .*taken as dispatch 0"),
        ("a.txt", "kernel: a\npmc: A\nkernel: b", ":3: this 'kernel' replaces the one at .*:1"),
        ("a.yaml", "jobs:\n- output_file: x", ":2: this job names no counters and no trace"),
        ("a.yaml", "jobs:\n- pmc: [A]\n  log_level: info", ":3: 'log_level' is ignored"),
        ("a.yaml", "jobs:\n- pmc: [A]\nkernel_trace: true", ":3: 'kernel_trace' is ignored.*outside 'jobs'"),
        ("a.yaml", "jobs:\n- pmc: [A]\n  pmc_group_interval: 2", ":3: .*without 'pmc_groups'"),
    ],
)
def test_warnings(tmp_path, name, text, warning):
    [given_warning] = read(tmp_path, name, text).warnings
    assert re.match(re.escape(str(tmp_path / name)) + warning, given_warning)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "# pmc: A\n", " is empty, or holds only comments"),
        ("a.txt", "My counters\npmc: A", ":1: cannot read the line 'My counters'"),
        ("a.txt", "pmc: A\n  B C", ":2: .*Start it with pmc:"),
        ("a.txt", YAML, r":1: .*end its name in .xml, .json or .yaml"),
        ("a.txt", "pmc: A\ngpu:0:4", ":2: gpu takes numbers from 0.* not '0:4'"),
        ("a.txt", "pmc: A\nrange: 1-5", ":2: '1-5' is not a range"),
        ("a.txt", "pmc: A\nrange: 5:2", ":2: .*selects nothing"),
        ("a.txt", "p\0m\0c\0", " is binary or UTF-16"),
        ("a.xml", "<gfx9>\n<metric name=A expr=1 /></gfx9>", ":2: .*Definitions go with -m or -E"),
        ("a.xml", "<metrc name=A />", ":1: .*not <metrc>"),
        ("a.xml", "pmc: A", ":1: expected a tag"),
        ("a.yaml", "pmc: [A]", ":1: there are no jobs"),
        ("a.yaml", "jobs:\n  pmc: [A]", ":1: jobs must be a list"),
        ("a.yaml", "jobs:\n- pmc:A", ":2: a job must hold 'key: value' pairs"),
        ("a.yaml", "jobs:\n- pmc: [A]\n  PMC: [B]", ":3: pmc is defined twice"),
        ("a.yaml", "jobs:\n- pmc: [A]\n  pmc_groups: [[B]]", ":3: .*not both"),
        ("a.yaml", "jobs:\n- pmc: [A]\n  rocjpeg_trace: true", ":3: 'rocjpeg_trace' asks for a feature"),
        ("a.yaml", "jobs:\n- rocdecode_trace: true", ":2: 'rocdecode_trace' asks for a feature"),
        ("a.yaml", "jobs:\n- hsa_image_trace: 1", ":2: 'hsa_image_trace' asks for a feature"),
        ("a.yaml", "jobs:\n- kernel_include: a", ":2: .*Did you mean 'kernel_include_regex'"),
        ("a.yaml", "jobs:\n- kernel_include_regex: '*a'", ":2: .*not a regular expression"),
        ("a.yaml", "jobs:\n- kernel_include_regex: [ab]", ":2: .*put it in quotes"),
        ("a.yaml", "jobs:\n- kernel_iteration_range: 1:3", ":2: kernel_iteration_range: '1:3'"),
        ("a.yaml", "jobs:\n- kernel_trace: maybe", ":2: kernel_trace must be true or false"),
        ("a.yaml", "jobs:\n- pmc_groups: [[A]]\n  pmc_group_interval: 0", ":3: .*whole number from 1"),
        ("a.yaml", "jobs:\n\t- pmc: [A]", ":2: .*replace the tabs"),
        ("a.yaml", "jobs:\n- pmc: [A]\n  stats:\xa0true\n  output_file: x", ":4: .*no-break spaces"),
        ("a.yaml", "jobs:\n- pmc: [TCC_HIT[3]]", ":2: .*in quotes"),
        ("a.json", '{"jobs": [\n{"pmc": ["A"}]}', ":2: syntax error"),
        ("a.json", '{"jobs":' * 100_000, ":1: .*32 levels"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_named_with_its_line(tmp_path, name, text, message):
    with pytest.raises(RocprofpyError, match=re.escape(str(tmp_path / name)) + message):
        read(tmp_path, name, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RocprofpyError, match=r"Cannot read .*absent\.txt: No such file"):
        read_input_file(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], []),
        (["[1-2]", "5"], [(1, 2), (5, 5)]),
        (["[1, 3, [5 - 8]]"], [(1, 1), (3, 3), (5, 8)]),
        (["[0-2]"], [(1, 2)]),
        (["4-"], [(4, None)]),
        (["4-", "2"], [(4, None), (2, 2)]),
    ],
)
def test_iteration_ranges(words, expected):
    assert parse_iteration_ranges(words) == tuple(Interval(*ends) for ends in expected)


@pytest.mark.parametrize("word", ["0", "3-1", "a", "-1", "1.5", "1-2-3", "9" * 5000])
def test_bad_iteration_ranges(word):
    with pytest.raises(RocprofpyError, match="iteration"):
        parse_iteration_ranges([word])


@given(st.none() | st.integers(0, 20), st.none() | st.integers(1, 20))
def test_a_dispatch_range_selects_what_a_python_slice_does(start, length):
    end = length and (start or 0) + length
    [interval] = parse_dispatch_range(f"{'' if start is None else start}:{end or ''}")
    assert list(range(interval.first - 1, interval.last or 50)) == list(range(50))[start:end]


def test_a_single_dispatch_and_none():
    assert parse_dispatch_range("3") == (Interval(4, 4),)
    assert parse_dispatch_range(" ") == ()


@given(
    st.lists(st.lists(st.text("Aa_1[]:", min_size=1), min_size=1), min_size=1),
    st.sampled_from([" ", ",", ", ", "\t", " ; "]),
    st.sampled_from(["pmc:", " PMC : ", "\tpmc\t:"]),
)
def test_any_layout_of_a_text_file_gives_its_names(tmp_path_factory, groups, separator, key):
    text = "\n".join(key + separator.join(group) for group in groups)
    assert read(tmp_path_factory.getbasetemp(), "a.txt", text).jobs[0].groups == tuple(map(tuple, groups))


@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 700), st.integers(0, 30), st.data())
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, name, position, lost, data):
    folder, text = tmp_path_factory.getbasetemp(), SAMPLES[name][0]
    start = position % len(text)
    damage = data.draw(st.text("<>/=\"'#&*!?:-[]{},\\ \t\n\x01aé1", max_size=4))
    try:
        messages = read(folder, name, text[:start] + damage + text[start + lost :]).warnings
    except RocprofpyError as error:
        messages = [str(error)]
    assert all(message.startswith(str(folder / name)) for message in messages)


USERS_FILES = {
    "amd_kernel_filtering.json": 4,
    "amd_kernel_filtering.yml": 4,
    "aorta_cu_only.yaml": 1,
    "blog_no_final_newline.txt": 1,
    "course_12_passes.txt": 12,
    "jacobi_commented_pass.txt": 1,
    "laplacian_data_movement.txt": 1,
    "laplacian_licence_header.txt": 3,
    "radeon_gl2c.txt": 3,
    "roofline_indented_empty_filters.txt": 2,
    "transformbench_8_passes.txt": 8,
}


@needs_reference
@pytest.mark.parametrize("name", USERS_FILES)
def test_users_files_take_the_passes_their_authors_meant(name):
    catalogue = load_catalogue("gfx1030" if name.startswith("radeon") else "gfx90a")
    jobs = read_input_file(REFERENCE / "data/user-inputs" / name).jobs
    assert sum(len(group_counters(catalogue, job.groups).groups) for job in jobs) == USERS_FILES[name]


@needs_reference
def test_users_files_with_odd_filters():
    folder = REFERENCE / "data/user-inputs"
    [job] = read_input_file(folder / "course_12_passes.txt").jobs
    assert job.filters == Filters(kernel_substrings=("mat_mult",), dispatches=(Interval(1, 1),), gpus=(0,))
    assert len(group_counters(load_catalogue("gfx942"), job.groups).names) == 22
    with pytest.raises(RocprofpyError, match=r"gpu_range\.txt:3: gpu takes numbers from 0"):
        read_input_file(folder / "tight_colons_gpu_range.txt")


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", "pmc: A\nhip: hipMalloc"), ("a.xml", "<metric name=A ></metric>\n<trace name=HSA ></trace>")],
)
def test_a_choice_of_api_functions_is_ignored_aloud(tmp_path, name, text):
    [warning] = read(tmp_path, name, text).warnings
    assert re.search(":2: .*is ignored.*--hip-trace", warning)
