import struct

import polars as pl
import pytest
from support.outputs import rdf_chunks
from support.profiles import code_object, make_process, make_profile
from support.reference import REFERENCE, needs_reference

from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA

LOWER, UPPER = 0x1111222233334444, 0x5555666677778888
PCI_ID, BASE = 0xC10203, 0x7F0000001000


@pytest.fixture
def chunks(write, tmp_path):
    """Of one binary, loaded and unloaded at these times."""

    def chunks(*lifetimes, name="vector_add"):
        (tmp_path / "code").write_bytes(b"not an ELF")
        stored = {"content_hash": f"{UPPER:x}{LOWER:x}", "path": bytes(tmp_path / "code"), "load_base": BASE}
        rows = [
            code_object(number, uri=f"file:///a/{name}#size=10", loaded_ns=start, unloaded_ns=end, **stored)
            for number, (start, end) in enumerate(lifetimes, 1)
        ]
        process = make_process(code_objects=pl.DataFrame(rows, CODE_OBJECT_SCHEMA))
        return rdf_chunks(write(make_profile(process), "-f rdf")["results.rdf"])

    return chunks


def test_a_binary_is_stored_once_and_every_load_is_listed_in_time_order(chunks):
    code, events, pipelines, correlations, _ = chunks((10, 40), (20, None))
    assert code == ("CodeObject", 2, struct.pack("<I4xQQ", PCI_ID, LOWER, UPPER), b"not an ELF\0\0")
    assert events[:3] == ("COLoadEvent", 3, struct.pack("<I", 3))
    assert list(struct.iter_unpack("<IIQQQQ", events[3])) == [
        (PCI_ID, kind, BASE, LOWER, UPPER, time) for kind, time in ((0, 10), (0, 20), (1, 40))
    ]
    pipeline = struct.pack("<I4xQQQ64s", PCI_ID, LOWER, LOWER, UPPER, b"vector_add")
    assert pipelines == ("PsoCorrelation", 3, b"\1\0\0\0", pipeline)
    assert correlations == ("COCorrelation", 4, b"\1\0\0\0", struct.pack("<QQQQI4x", *[LOWER, UPPER] * 2, 1))


def test_a_long_name_is_cut_at_a_character_and_ends_in_zero(chunks):
    assert chunks((1, 2), name="%C3%A9" * 40)[2][3][32:] == "é".encode() * 31 + b"\0\0"


@needs_reference
def test_the_chunks_are_those_of_amds_library(chunks):
    """Apart from the pipeline's API hash, which is each writer's choice."""
    theirs = rdf_chunks(REFERENCE / "sample.rdf")
    chosen = [struct.pack("<Q", value) for value in (0x0123456789ABCDEF, LOWER)]
    assert chunks((1000, 2000))[:4] == [(*start, data.replace(*chosen)) for *start, data in theirs]
