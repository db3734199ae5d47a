import hashlib
import os
import struct
from contextlib import closing
from pathlib import Path

import pytest
from support.golden import as_bytes, golden, named_events, v1_samples
from support.reference import needs_reference
from support.rocm import Runtime

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._gfx9_blocks import BLOCKS
from rocprofpy.hsa.shim._gfx9_builder import Gfx9Builder
from rocprofpy.hsa.shim._packet_builder import (
    BlockEvent,
    InstanceEvent,
    on_every_instance,
    packet_buffer,
    point_packet,
    relocated,
)
from rocprofpy.run._machine import open_machine

ARCHITECTURES = pytest.mark.parametrize("architecture", ["gfx90a", "gfx942"])
ACCUMULATORS = {"gfx90a": {1: 1, 2: 185}, "gfx942": {1: 1, 2: 184}}
SHAPES = {"gfx90a": (1, 8), "gfx942": (8, 4), "gfx950": (8, 4)}  # XCCs, and engines in each
OUTPUT = 0x7A12_3450_0000
DIGESTS = {"gfx90a": "cde2834ae1fc0e2f37af2af5f6990eca", "gfx942": "f55d8132796fda00bfc7b09d80f1318c"}
DIGESTS["gfx950"] = DIGESTS["gfx942"]


def builder_for(architecture, case):
    agent = case.get("agent") or golden(architecture)["agent"]
    return Gfx9Builder(architecture, agent["xcc_num"], agent["se_num"] // agent["xcc_num"])


def with_explicit_accumulators(architecture, events):
    """aqlprofile's second API sorts the events and adds the pair for a flag. Our planner writes the pair."""
    if not any(flag for *_, flag in events):
        return events
    explicit = []
    for block, instance, event, flag in sorted(events):
        if not flag or explicit[-1:] != [[block, instance, event, 0]]:
            explicit.append([block, instance, event, 0])
        if flag:
            explicit.append([block, instance, ACCUMULATORS[architecture][flag], 0])
    return explicit


@needs_reference
@ARCHITECTURES
def test_every_golden_case_is_reproduced_byte_for_byte(architecture):
    cases = golden(architecture)["cases"]
    assert len(cases) >= 12
    for case in cases:
        builder = builder_for(architecture, case)
        events = named_events(architecture, with_explicit_accumulators(architecture, case["events"]))
        streams = builder.streams(events, int(case["output_address"], 16))
        amds = {name: as_bytes(dwords) for name, dwords in case["dwords"].items()}
        assert streams.start == amds["start"], case["name"]
        assert streams.stop == amds["read"] + amds["stop"], case["name"]
        if not case["v1"]:
            continue
        assert streams.output_bytes == case["v1"]["output_size"]
        assert builder.samples(events) == v1_samples(architecture, case)
        for name, stream in ("start", streams.start), ("stop", streams.stop):
            theirs = case["v1_read_api_off"][name]
            address = int(case["command_address"], 16) + theirs["offset"]
            assert bytes(point_packet(streams.packet, address, len(stream))) == as_bytes(theirs["aql"])


@needs_reference
@ARCHITECTURES
def test_every_register_equals_aqlprofiles_table(architecture):
    theirs = {block["name"]: block for block in golden(architecture)["blocks"]}
    for name, block in BLOCKS[architecture].items():
        registers = [tuple(int(slot[index], 16) for index in (0, 2, 3)) for slot in theirs[name]["registers"]]
        assert list(block.slots) == registers[: theirs[name]["counters"]]
        assert (block.instances, block.per_engine) == (theirs[name]["instances_v1"], theirs[name]["per_se"])
        assert block.event_mask == int(theirs[name]["select_mask"], 16)


@needs_reference
@ARCHITECTURES
def test_what_aqlprofile_refuses_we_refuse(architecture):
    refused = [case for case in golden(architecture)["failures"] if case.get("v1", {}).get("status")]
    assert len(refused) >= 8
    for case in refused:
        with pytest.raises(RocprofpyError):
            builder_for(architecture, case).streams(named_events(architecture, case["events"]), 0)


def fullest_pass(architecture):
    """Every slot of every block on every instance, each with the highest event ids that it takes."""
    counters = [
        BlockEvent(name, block.event_mask - slot)
        for name, block in BLOCKS[architecture].items()
        for slot in range(len(block.slots))
    ]
    builder = Gfx9Builder(architecture, *SHAPES[architecture])
    return builder, on_every_instance(builder, counters)


def digest(streams, samples):
    parts = (streams.start, streams.stop, streams.read, streams.enable, point_packet(streams.packet, 256, 4))
    order = [(*sample.event, sample.sample_id, sample.position) for sample in samples]
    return hashlib.sha256(b"|".join(map(bytes, parts)) + repr(order).encode()).hexdigest()[:32]


@pytest.mark.parametrize("architecture", DIGESTS)
def test_the_streams_of_the_fullest_pass_have_not_changed(architecture):
    builder, events = fullest_pass(architecture)
    assert digest(builder.streams(events, OUTPUT), builder.samples(events)) == DIGESTS[architecture]


@pytest.mark.rocm7
@pytest.mark.parametrize("architecture", DIGESTS)
def test_the_streams_of_the_fullest_pass_are_those_of_amds_aqlprofile(architecture):
    _, events = fullest_pass(architecture)
    rocr = Path(Runtime("system", "gfx90a").library("hsa-runtime64"))
    with (
        open_machine(f"virtual:{architecture}", os.environ, print) as machine,
        closing(Builders(machine.environment, pytest.fail)) as builders,
    ):
        theirs = builders.for_gpu(machine.gpus[0], rocr, reads_apart=True)
        assert theirs.name == "aqlprofile"
        assert digest(theirs.streams(events, OUTPUT), theirs.samples(events)) == DIGESTS[architecture]


def test_each_sample_is_copied_to_its_own_word_of_the_output():
    streams = Gfx9Builder("gfx942", 2, 3).streams(
        [InstanceEvent("SQ", 0, 4), InstanceEvent("TCC", 5, 17)], 0x7_0000_1000
    )
    dwords = struct.unpack(f"<{len(streams.stop) // 4}I", streams.stop)
    targets = [
        dwords[at + 5] << 32 | dwords[at + 4] for at, dword in enumerate(dwords) if dword == 0xC0044000
    ]
    assert streams.output_bytes == 2 * (3 + 1) * 8
    assert targets == list(range(0x7_0000_1000, 0x7_0000_1000 + streams.output_bytes, 4))
    assert packet_buffer(bytes(point_packet(streams.packet, 0x1234_0000_5600, 40))) == (0x1234_0000_5600, 40)


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([InstanceEvent("GRBM", 0, event) for event in range(3)], "holds only 2"),
        ([InstanceEvent("SQ", 0, 0x204)], "no event 516"),  # the hardware would count event 4
        ([InstanceEvent("TCC", 32, 1)], "instance 32"),
        ([InstanceEvent("GCEA", 0, 1)], "hsa-amd-aqlprofile"),
    ],
)
def test_impossible_requests_name_the_cause(events, message):
    with pytest.raises(RocprofpyError, match=message):
        Gfx9Builder("gfx90a", 1, 8).streams(events, 0)


@pytest.mark.parametrize(("old", "new"), [(0x5555_0000_10F0, OUTPUT), (1 << 46, 0x1_FFFF_FF00)])
def test_relocated_streams_equal_those_built_in_place(old, new):
    builder, events = fullest_pass("gfx90a")
    assert relocated(builder.streams(events, old), old, new) == builder.streams(events, new)
