import itertools
import struct

import pytest
from support.golden import as_bytes, golden, named_events, v1_samples
from support.reference import needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.shim._gfx9_builder import Gfx9Builder
from rocprofpy.hsa.shim._packet_builder import BlockEvent, on_every_instance
from rocprofpy.hsa.shim._sample_layout import lay_out


def addressed_by_the_stream(case, architecture):
    """For each word of the output, the part of the chip that the read commands take it from."""
    read = as_bytes(case["dwords"]["read"])
    dwords, at = struct.unpack(f"<{len(read) // 4}I", read), 0
    xcc, index, found = 0, 0, {}
    while at < len(dwords):
        opcode, body = dwords[at] >> 8 & 0xFF, dwords[at + 1 : at + 2 + (dwords[at] >> 16 & 0x3FFF)]
        at += 1 + len(body)
        if opcode == 0x23:
            xcc = (body[0] >> 24).bit_length() - 1
        elif opcode == 0x79 and body[0] == 0x200:
            index = body[1]
        elif opcode == 0x40:
            word = ((body[4] << 32 | body[3]) - int(case["output_address"], 16)) // 8
            found[word] = {
                "XCD": xcc,
                "SE": index >> 16 & 0xFF,
                "SA": index >> 8 & 0xFF,
                "INSTANCE": index & 0xFF,
            }
            if (
                architecture == "gfx1100" and 0xD1C0 <= body[1] < 0xD1D0
            ):  # SQ: the instance field holds the WGP
                found[word] |= {"INSTANCE": 0, "WGP": (index & 0xFF) >> 2}
    return found


@needs_reference
@pytest.mark.parametrize("architecture", ["gfx1100", "gfx90a", "gfx942"])
def test_each_coordinate_is_the_one_that_the_hardware_is_asked_for(architecture):
    cases = [case for case in golden(architecture)["cases"] if case["v1"] and "single" not in case["name"]]
    assert len(cases) >= 4
    for case in cases:
        agent = case.get("agent") or golden(architecture)["agent"]
        events = named_events(architecture, case["events"])
        counters = [BlockEvent(event.block, event.event) for event in events if event.instance == 0]
        engines = agent["se_num"] // agent["xcc_num"]
        layouts = lay_out(counters, v1_samples(architecture, case), engines, agent["shader_arrays_per_se"])
        truth = addressed_by_the_stream(case, architecture)
        assert sorted(word for layout in layouts for word in layout.positions) == sorted(truth)
        for layout in layouts:
            every = itertools.product(*map(range, layout.extents.values()))
            for word, coordinates in zip(layout.positions, every, strict=True):
                assert tuple(truth[word][name] for name in layout.extents) == coordinates, case["name"]


@needs_reference
def test_a_radeons_waves_are_counted_per_workgroup_processor():
    case = golden("gfx1100")["cases"][0]
    [layout] = lay_out([BlockEvent("SQ", 4)], v1_samples("gfx1100", case), 6, 2)
    assert layout.extents == {"INSTANCE": 1, "SE": 6, "SA": 2, "WGP": 4}


def test_an_event_in_two_slots_keeps_them_apart():
    builder = Gfx9Builder("gfx942", 2, 2)
    counters = [BlockEvent("SQ", 5), BlockEvent("SQ", 184), BlockEvent("SQ", 72), BlockEvent("SQ", 184)]
    layouts = lay_out(counters, builder.samples(on_every_instance(builder, counters)), 2, 1)
    assert layouts[1] == ({"XCD": 2, "INSTANCE": 1, "SE": 2}, [2, 3, 10, 11])
    assert layouts[3].positions == [6, 7, 14, 15]


def test_a_counter_without_samples_is_an_error_and_not_zero():
    with pytest.raises(RocprofpyError, match="SQ:4"):
        lay_out([BlockEvent("SQ", 4)], [], 8, 1)
