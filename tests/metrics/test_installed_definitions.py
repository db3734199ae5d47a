"""Definitions that are newer than ours, in the ROCm on the machine."""

import pytest

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._libraries import rocm_roots
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._definitions import Catalogue, Slot

NEWER = """
rocprofiler-sdk:
  counters:
  - {name: SQ_WAVES, definitions: [{architectures: [gfx1201], block: SQ, event: 77}]}
  - {name: TCP_NOVEL, definitions: [{architectures: [gfx1201], block: TCP, event: 31}]}
  - {name: NovelPerWave, definitions: [{architectures: [gfx1201], expression: TCP_NOVEL/SQ_WAVES}]}
  - {name: CHC_REQ, definitions: [{architectures: [gfx1201], block: CHC, event: 11}]}
  - {name: ChcTwice, definitions: [{architectures: [gfx1201], expression: 2*CHC_REQ}]}
  - {name: SQ_OF_THE_FAMILY, definitions: [{architectures: [gfx12], block: SQ, event: 5}]}
"""


def install(root, text=NEWER):
    for path in (root / "share/rocprofiler-sdk/config.yaml", root / "lib/libhsa-runtime64.so.1"):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    return root


@pytest.mark.parametrize("typed", ["NovelPerWave", "novelperwave", "Mine"])
def test_a_name_that_is_not_built_in_is_looked_up_there_and_ours_still_win(tmp_path, typed):
    inline = ["Mine=NovelPerWave*2"] if typed == "Mine" else []
    catalogue = load_catalogue("gfx1201", rocm_roots=[install(tmp_path)], inline=inline)
    name = catalogue.resolve(typed)
    assert catalogue.slots(name) == (Slot("TCP_NOVEL", "TCP", 31), Slot("SQ_WAVES", "SQ", 4))
    assert Catalogue.from_json("gfx1201", catalogue.to_json([name])).slots(name) == catalogue.slots(name)


def test_suffixes_and_suggestions_reach_it_too_but_not_the_familys_event_ids(tmp_path):
    def resolve(name):
        return load_catalogue("gfx1201", rocm_roots=[tmp_path]).resolve(name)

    install(tmp_path)
    assert resolve("tcp_novel_max") == "TCP_NOVEL_max"
    with pytest.raises(RocprofpyError, match="Did you mean TCP_NOVEL"):
        resolve("TCP_NOVL")
    with pytest.raises(RocprofpyError, match="no counter or metric"):
        resolve("SQ_OF_THE_FAMILY")


def test_it_is_not_read_for_built_in_names(tmp_path):
    catalogue = load_catalogue("gfx1201", rocm_roots=[install(tmp_path, "{ broken")])
    assert catalogue.resolve("sq_waves_SUM") == "SQ_WAVES_sum"


def test_an_unknown_block_is_refused_only_when_it_is_asked_for(tmp_path):
    catalogue = load_catalogue("gfx1201", replacement=install(tmp_path) / "share/rocprofiler-sdk")
    assert catalogue.slots(catalogue.resolve("SQ_WAVES")) == (Slot("SQ_WAVES", "SQ", 77),)
    with pytest.raises(RocprofpyError, match=r"config.yaml:7: CHC_REQ: gfx1201 has no block 'CHC'"):
        catalogue.resolve("ChcTwice")


def test_a_rocm_is_found_wherever_the_program_would_find_its_runtime(tmp_path):
    from_pip = install(tmp_path / "venv/lib/python3.12/site-packages/_rocm_sdk_core")
    module = install(tmp_path / "modules/rocm-7.2")
    assert rocm_roots({"PATH": f"{tmp_path}/other/bin:{tmp_path}/venv/bin"})[0] == from_pip
    assert rocm_roots({}, program=f"{tmp_path}/venv/bin/python")[0] == from_pip
    assert rocm_roots({"LD_LIBRARY_PATH": f"{module}/lib", "ROCM_PATH": str(tmp_path)})[:2] == [
        tmp_path,
        module,
    ]


def test_a_familys_event_id_never_replaces_one_that_is_known_for_the_gpu(tmp_path):
    entries = (
        "<metric name=SQ_INSTS_VMEM_WR block=SQ event=27 /> <metric name=Stores expr=SQ_INSTS_VMEM_WR />"
    )
    (path := tmp_path / "vega.xml").write_text(f"<gfx9> {entries} </gfx9>")
    for catalogue in load_catalogue("gfx90a", replacement=path), load_catalogue("gfx90a", extras=[path]):
        assert (catalogue.slots("Stores"), catalogue.warnings) == ((Slot("SQ_INSTS_VMEM_WR", "SQ", 53),), ())


def test_a_gpu_that_is_newer_than_our_table_may_have_higher_event_ids(tmp_path):
    (path := tmp_path / "new.xml").write_text("<gfx1250> <metric name=HITS block=SQ event=642 /> </gfx1250>")
    assert load_catalogue("gfx1250", replacement=path).slots("HITS") == (Slot("HITS", "SQ", 642),)
