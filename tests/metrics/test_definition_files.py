"""`-m`, `-E`, `--metric` and the definitions of an installed ROCm."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference import REFERENCE, needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._definitions import Definition
from rocprofpy.metrics._grouping import group_counters

XML = """\
# Not XML: no root, bare values, and <these> in comments.
<gfx9>
  <metric name=WAVES block=SQ event=3 descr="Waves"></metric>
  <metric name="HIT" block=TCC event=17 descr="# of hits, <64 & \\"more\\""></metric>
</gfx9>
<gfx90a base="gfx9">
  <metric name=WAVES block=SQ event=4 descr="Waves"></metric>
  <metric
    name=Ratio  # a comment between attributes
    expr=(Half+1)/sum(HIT,32)
  ></metric>
</gfx90a>
<gfx90a base="gfx90a"></gfx90a>
<global>
  <metric name=Half expr=WAVES/2/>
</global>
"""
YAML_6 = """\
schema-version: 1
WAVES:
  architectures:
    gfx90a/gfx942: {block: SQ, event: 4}
    gfx908: {block: SQ, event: 3}
  description: Waves
HIT:
  architectures:
    gfx90a: {block: TCC, event: 17}
  description: '# of hits, <64 & "more"'
Ratio:
  architectures:
    gfx90a:
      expression: (Half+1)/sum(HIT,32)
Half:
  architectures:
    gfx90a:
      expression: WAVES/2
"""
YAML_7 = """\
rocprofiler-sdk:
  counters-schema-version: 1
  firmware_restrictions: []
  counters:
  - name: WAVES
    description: Waves
    properties: []
    definitions:
    - &both {architectures: [gfx90a, gfx942], block: SQ, event: 4}
    - {architectures: [gfx908], block: SQ, event: 3}
  - name: HIT
    description: '# of hits, <64 & "more"'
    definitions:
    - {<<: *both, block: TCC, event: 17}
  - name: Ratio
    definitions:
    - architectures: [gfx90a]
      expression: (Half+1)/sum(HIT,32)
  - name: Half
    definitions:
    - architectures: gfx90a
      expression: WAVES/2
"""
SAMPLES = {"a.xml": XML, "six.yaml": YAML_6, "seven.yml": YAML_7}
EXPECTED = {
    "WAVES": Definition("WAVES", "Waves", block="SQ", event=4),
    "HIT": Definition("HIT", '# of hits, <64 & "more"', block="TCC", event=17),
    "Ratio": Definition("Ratio", expression="(Half+1)/sum(HIT,32)"),
    "Half": Definition("Half", expression="WAVES/2"),
}


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def scope(*entries, name="gfx90a"):
    return "\n".join([f"<{name}>", *(f"<metric {entry} ></metric>" for entry in entries), f"</{name}>"])


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("\n\n", " \n")])
def test_every_form_gives_the_same_catalogue(tmp_path, name, start, line_end):
    path = write(tmp_path, name, start + SAMPLES[name].replace("\n", line_end))
    catalogue = load_catalogue("gfx90a:sramecc+:xnack-", replacement=path)
    assert dict(catalogue) == EXPECTED
    assert catalogue.warnings == ()


def test_proper_xml_in_other_letter_case_is_read_too(tmp_path):
    text = (
        "<?xml version='1.0'?><!-- c --><All><GFX90A><Metric Name='W' Block='sq' Event='0x4'/></GFX90A></All>"
    )
    catalogue = load_catalogue("gfx90a", replacement=write(tmp_path, "a.xml", text))
    assert dict(catalogue) == {"W": Definition("W", block="SQ", event=4)}


def test_includes_are_relative_to_the_including_file_and_read_once(tmp_path):
    write(tmp_path, "sub/inner.xml", '#include "../top.xml"\n' + scope("name=A block=SQ event=4"))
    write(tmp_path, "sub/middle.xml", '#include "inner.xml"\n# #include "absent.xml"')
    top = write(tmp_path, "top.xml", '#include "sub/middle.xml"\n' + scope("name=B expr=A"))
    assert list(load_catalogue("gfx90a", replacement=top)) == ["A", "B"]


def test_extras_add_and_override_in_order(tmp_path):
    first = write(tmp_path, "1.xml", scope("name=Wavefronts expr=1", "name=Mine expr=Later"))
    second = write(tmp_path, "2.xml", scope("name=Wavefronts expr=2", "name=Later expr=SQ_WAVES"))
    catalogue = load_catalogue("gfx90a", extras=[first, second], inline=["Later = SQ_INSTS"])
    assert catalogue["Wavefronts"].expression == "2"
    assert [slot.key for slot in catalogue.slots("Mine")] == ["SQ_INSTS"]
    assert load_catalogue("gfx90a")["Wavefronts"].expression == "reduce(SQ_WAVES,sum)"


def test_a_file_with_nothing_for_the_architecture_is_never_silent(tmp_path):
    path = write(tmp_path, "a.xml", scope("name=A expr=1", name="gfx942"))
    [warning] = load_catalogue("gfx90a", extras=[path]).warnings
    assert warning == f"{path} defines nothing for gfx90a. It has entries for gfx942."
    with pytest.raises(RocprofpyError, match="defines nothing for gfx90a"):
        load_catalogue("gfx90a", replacement=path)


def test_a_familys_events_are_used_with_a_warning(tmp_path):
    catalogue = load_catalogue("gfx90c", replacement=write(tmp_path, "a.xml", XML))
    assert catalogue["WAVES"].event == 3
    assert "its counters for gfx9 are used" in catalogue.warnings[0]


def test_a_name_that_a_replacement_hides_is_explained(tmp_path):
    with pytest.raises(RocprofpyError, match="built-in catalogue has it"):
        load_catalogue("gfx90a", replacement=write(tmp_path, "a.xml", XML)).resolve("SQ_WAVES")


def test_an_unknown_gpu_takes_the_installed_file_that_names_it(tmp_path):
    write(tmp_path, "share/rocprofiler-sdk/counter_defs.yaml", YAML_6.replace("gfx90a", "gfx11"))
    write(tmp_path, "lib/rocprofiler/metrics.xml", scope("name=EXACT block=SQ event=4", name="gfx1171"))
    roots = [tmp_path / "absent", tmp_path]
    assert list(load_catalogue("gfx1171", rocm_roots=roots)) == ["EXACT"]
    assert dict(load_catalogue("gfx1170", rocm_roots=roots)) == EXPECTED
    with pytest.raises(RocprofpyError, match=r"no counter definitions for 'gfx1300'.* -m"):
        load_catalogue("gfx1300", rocm_roots=roots)


def test_a_folder_stands_for_the_pair_of_files_in_it(tmp_path):
    write(tmp_path, "basic_counters.xml", scope("name=A block=SQ event=4"))
    write(tmp_path, "derived_counters.xml", scope("name=B expr=A"))
    assert set(load_catalogue("gfx90a", replacement=tmp_path)) == {"A", "B"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", scope("name=A expr=1", "name=A expr=2"), r":3: A: it is defined twice .*a\.xml:2"),
        ("a.xml", scope("name=A expr=SQ_WAVE"), ":2: A: unknown variable.*Did you mean SQ_WAVES"),
        ("a.xml", scope("name=A expr=B", "name=B expr=A+1"), ":2: A: .* cycle, A -> B -> A"),
        ("a.xml", scope("name=A expr=1+*2"), ":2: A: syntax error at character 3"),
        ("a.xml", scope("name=A expr=1 + 2"), ":2: .*needs quotes"),
        ("a.xml", scope("name=A block=SQ"), ":2: A: it needs either"),
        ("a.xml", scope("name=A block=SQ event=four"), ":2: A: the event must be a whole number"),
        ("a.xml", scope("name=A block=SQ event=4 expr=1"), ":2: A: it has both"),
        ("a.xml", scope("expr=1"), ":2: an entry: it needs a name"),
        ("a.xml", scope("name=A expr=accumulate(TCC_HIT,HIGH_RES)"), ":2: A: accumulate needs an SQ counter"),
        ("a.xml", scope("name=A expr=sum(FetchSize,4)"), ":2: A: only a hardware counter"),
        ("a.xml", "<gfx90a>\n<metric name=A expr=1 >\n</gfx90a>", ":3: .*<metric> of line 2 is open"),
        ("a.xml", "<gfx90a>\n<metrics name=A expr=1 /></gfx90a>", ":2: <metrics> is not an entry"),
        ("a.xml", "\n<gfx90a>", ":2: <gfx90a> is never closed"),
        ("a.xml", "<gfx90a base=x ></gfx90a>", ":1: .*base 'x', which no tag defines"),
        ("a.xml", "<gfx90a base=x />\n<x base=gfx90a />", ":2: the bases form a cycle"),
        ("a.xml", '\n#include "absent.xml"', ":2: the included file .* does not exist"),
        ("a.xml", "<a>" * 100_000, ":1: tags nest more than 32"),
        ("a.yaml", YAML_6 + "HIT: {}", ":19: HIT is defined twice, here and on line 7"),
        ("a.yaml", YAML_7.replace("[gfx908]", "[gfx90a]"), ":10: WAVES: it is defined twice for gfx90a"),
        ("a.yaml", YAML_7.replace("WAVES/2", "WAVES/"), ":22: Half: syntax error"),
        ("a.yaml", YAML_7.replace("  counters:", "  counter:"), ":1: rocprofiler-sdk has no 'counters'"),
        ("a.yaml", "counters: [a]", ":1: counters is not a definition"),
        ("a.yaml", "A:\n\tarchitectures:", ":2: .*replace the tabs"),
        ("a.yaml", "[" * 100_000, ":1: .*nesting"),
        ("a.yaml", "A: &a [*a]", ":1: .*1,000,000 values"),
        ("a.yaml", "# nothing", " is empty"),
        ("a.yaml", "\0A", " is binary or UTF-16"),
        ("a.xml", " " * (9 << 20), " is larger than 8 MiB"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, name, text, message):
    path = write(tmp_path, name, text)
    with pytest.raises(RocprofpyError, match=re.escape(str(path)) + message):
        load_catalogue("gfx90a", extras=[path])


@pytest.mark.parametrize(
    ("inline", "message"),
    [
        (["SQ_WAVES*2"], "write NAME=formula"),
        (["my metric=1"], "needs a name"),
        (["A=1", "A=2"], "--metric: A: it is defined twice"),
        (["A=A"], "--metric: A: .*cycle"),
    ],
)
def test_a_fault_on_the_command_line_is_named(inline, message):
    with pytest.raises(RocprofpyError, match=message):
        load_catalogue("gfx90a", inline=inline)


def test_limits_of_depth(tmp_path):
    for index in range(20):
        write(tmp_path, f"{index}.xml", f'#include "{index + 1}.xml"')
    with pytest.raises(RocprofpyError, match="includes go more than 16 deep"):
        load_catalogue("gfx90a", extras=[tmp_path / "0.xml"])
    bases = "<gfx90a base=s0 />" + "".join(f"<s{index} base=s{index + 1} />" for index in range(5000))
    with pytest.raises(RocprofpyError, match="bases go more than 64 deep"):
        load_catalogue("gfx90a", extras=[write(tmp_path, "bases.xml", bases)])
    chain = [f"M{index}=M{index + 1}" for index in range(5000)] + ["M5000=1"]
    for order in (chain, chain[::-1]):
        with pytest.raises(RocprofpyError, match="more than 200 deep"):
            load_catalogue("gfx90a", inline=order)


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_a_damaged_file_loads_or_is_refused_by_name(tmp_path_factory, name, data):
    text = SAMPLES[name]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 30))
    damage = data.draw(st.text("<>/=\"'#&*:-[]{},\\ \t\n\x01aé1", max_size=4))
    path = write(tmp_path_factory.getbasetemp(), name, text[:start] + damage + text[end:])
    message = str(path)
    try:
        load_catalogue("gfx90a", replacement=path)
    except RocprofpyError as error:
        message = str(error)
    assert message.startswith(str(path))


@needs_reference
@pytest.mark.parametrize("architecture", ["gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100"])
def test_all_of_amds_files_load_and_plan(architecture):
    paths = sorted((REFERENCE / "data/counter-definitions").glob("*/*"))
    assert len(paths) == 9
    for path in paths:
        catalogue = load_catalogue(architecture, replacement=path)
        assert (catalogue["SQ_WAVES"].block, catalogue["SQ_WAVES"].event) == ("SQ", 4)
        assert catalogue.warnings == ()
        assert set(group_counters(catalogue, [list(catalogue)]).names) >= {"SQ_WAVES", "GRBM_COUNT"}
