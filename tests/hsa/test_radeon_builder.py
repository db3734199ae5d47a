"""The streams that Radeons get: AMD's aqlprofile builds them, and we correct them."""

import struct

import pytest
from support.golden import as_bytes, golden, named_events, v1_samples
from support.radeon import shaped_gpu
from support.reference import needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.pyhsa._messages import group_addresses_t
from rocprofpy.hsa.shim import _chip_layout
from rocprofpy.hsa.shim._aqlprofile import AqlprofileBuilder
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._packet_builder import BlockEvent, on_every_instance
from rocprofpy.hsa.shim._sample_layout import lay_out
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._grouping import group_counters

pytestmark = pytest.mark.rocm7

OUTPUT = 0x7A12_3450_0000
SQ_WAVES, SQ_CYCLES, GRBM_COUNT = BlockEvent("SQ", 4), BlockEvent("SQ", 2), BlockEvent("GRBM", 0)
# The low counter register and the select register of each block's first slot.
SQ_LOW, TCP_LOW, GL2C_LOW, GL2C_SELECT = 0xD1C0, 0xD340, 0xD380, 0xDB80
SQ_PERFCOUNTER_CTRL2 = 0xD9E2


def decode(stream):
    """Each register write as (register, index, value), each read by its address, and the flushed bytes."""
    dwords, at, index = struct.unpack(f"<{len(stream) // 4}I", stream), 0, None
    writes, reads, flushed = [], {}, range(0)
    while at < len(dwords):
        opcode, body = dwords[at] >> 8 & 0xFF, dwords[at + 1 : at + 2 + (dwords[at] >> 16 & 0x3FFF)]
        at += 1 + len(body)
        if opcode == 0x79 and body[0] == 0x200:
            index = body[1]
        elif opcode == 0x79:
            writes.append((0xC000 + body[0], index, body[1]))
        elif opcode == 0x40 and body[0] >> 8 & 0xF:
            reads[body[4] << 32 | body[3]] = (body[1], index)
        elif opcode == 0x58:
            first = body[4] << 40 | body[3] << 8
            flushed = range(first, first + 256 * body[1])
    return writes, reads, flushed


def build(gpu, builder, counters):
    """The streams, and for each counter what each of its samples is read from. None where nothing is."""
    events = on_every_instance(builder, counters)
    streams = builder.streams(events, OUTPUT)
    _, reads, flushed = decode(streams.stop)
    assert all(OUTPUT <= address < OUTPUT + streams.output_bytes and address in flushed for address in reads)
    layouts = lay_out(counters, builder.samples(events), gpu.engines_per_xcc, gpu.arrays_per_engine)
    return streams, [[reads.get(OUTPUT + 8 * word) for word in layout.positions] for layout in layouts]


def fuse_off(monkeypatch, rows):
    """Have the driver answer with this cu_bitmap[4][4]."""
    bitmap = [mask for row in rows for mask in (*row, 0, 0)[:4]]
    answer = bytes(56) + struct.pack("<16I", *bitmap, *[0] * (16 - len(bitmap)))
    monkeypatch.setattr(AqlprofileBuilder, "device_info", lambda _: answer)


def wgp_index(engine, array, wgp):
    return engine << 16 | array << 8 | wgp << 2


def test_a_7900_xt_is_read_at_its_42_workgroup_processors(monkeypatch):
    # Engines 4 and 5 are in the last two columns of the first two rows.
    fuse_off(monkeypatch, [(0xFF, 0xFC, 0xFF, 0x3F), (0xF3, 0xFF, 0xCF, 0xFF), (0xFF, 0x3F), (0xFC, 0xFF)])
    absent = {(0, 1, 0), (4, 1, 3), (1, 0, 1), (5, 0, 2), (2, 1, 3), (3, 0, 0)}
    places = [(engine, array, wgp) for engine in range(6) for array in range(2) for wgp in range(4)]
    with shaped_gpu("gfx1100", cus=84, reads_apart=True) as (gpu, builder):
        streams, (waves, clock, cycles) = build(gpu, builder, [SQ_WAVES, GRBM_COUNT, SQ_CYCLES])
    assert waves == [None if place in absent else (SQ_LOW, wgp_index(*place)) for place in places]
    assert cycles == [read and (SQ_LOW + 2, read[1]) for read in waves]
    assert clock == [(0xD040, 0xE0000000)]
    assert decode(streams.read)[1] == decode(streams.stop)[1]


def test_a_workgroup_processor_past_the_average_is_not_missed(monkeypatch):
    fuse_off(monkeypatch, [(0x3FC, 0x3CF), (0x0FF, 0x3F3)])  # a Radeon 8050S: four of five in each array
    with shaped_gpu("gfx1151", engines=2, cus_per_array=10, cus=32) as (gpu, builder):
        _, [waves] = build(gpu, builder, [SQ_WAVES])
    present = {(0, 0): (1, 2, 3, 4), (0, 1): (0, 1, 3, 4), (1, 0): (0, 1, 2, 3), (1, 1): (0, 2, 3, 4)}
    expected = [wgp_index(*array, wgp) for array, wgps in present.items() for wgp in wgps]
    assert [read[1] for read in waves if read] == expected


def test_a_9070_is_read_at_its_56_compute_units(monkeypatch):
    fuse_off(monkeypatch, [(0xFF, 0xF3)] * 4)
    with shaped_gpu("gfx1201", engines=4, cus=56) as (gpu, builder):
        _, (waves, requests) = build(gpu, builder, [SQ_WAVES, BlockEvent("TCP", 9)])
    wgps = [wgp_index(e, a, w) for e in range(4) for a in range(2) for w in range(4) if (a, w) != (1, 1)]
    assert list(filter(None, waves)) == [(SQ_LOW, index) for index in wgps]
    assert list(filter(None, requests)) == [(TCP_LOW, index | cu) for cu in (0, 1) for index in wgps]


def test_without_the_drivers_word_only_counters_of_workgroup_processors_are_refused(monkeypatch):
    with shaped_gpu("gfx1100", cus=84) as (gpu, builder):
        gpu.properties["drm_render_minor"] = 100_000
        assert build(gpu, builder, [GRBM_COUNT])
        with pytest.raises(RocprofpyError, match="renderD100000 does not say which"):
            build(gpu, builder, [SQ_WAVES])
    fuse_off(monkeypatch, [(0xFF, 0xFF)])
    with (
        shaped_gpu("gfx1100", cus=84) as (gpu, builder),
        pytest.raises(RocprofpyError, match="places 16 of this GPU's 84"),
    ):
        build(gpu, builder, [SQ_WAVES])


@pytest.mark.parametrize(("block", "low", "select"), [("TA", 0xD2C0, 0xDAC0), ("TCP", TCP_LOW, 0xDB40)])
def test_on_rdna_3_the_blocks_of_every_compute_unit_are_selected_and_read_once(
    monkeypatch, block, low, select
):
    """They are addressed as AMD's PAL does: by engine, array, WGP and one of its two compute units."""
    fuse_off(monkeypatch, [(0x3FC, 0x3CF), (0x0FF, 0x3F3)])
    with shaped_gpu("gfx1151", engines=2, cus_per_array=10, cus=32) as (gpu, builder):
        streams, (waves, own) = build(gpu, builder, [SQ_WAVES, BlockEvent(block, 9)])
    wgps = [index for _, index in filter(None, waves)]
    assert list(filter(None, own)) == [(low, index | cu) for cu in (0, 1) for index in wgps]
    assert {write for write in decode(streams.start)[0] if write[0] == select} == {(select, 0xE0000000, 9)}


def test_all_eight_l2_channels_of_a_ryzen_ai_max_are_counted():
    with shaped_gpu("gfx1151", engines=2, cus_per_array=10) as (gpu, builder):
        streams, (hits, misses) = build(gpu, builder, [BlockEvent("GL2C", 42), BlockEvent("GL2C", 43)])
    channels = [0xA0000000 | channel for channel in range(8)]
    assert hits == [(GL2C_LOW, index) for index in channels]
    assert misses == [(GL2C_LOW + 2, index) for index in channels]
    selects = {write for write in decode(streams.start)[0] if write[0] in (GL2C_SELECT, GL2C_SELECT + 2)}
    assert selects == {(GL2C_SELECT + 2 * slot, index, 42 + slot) for slot in (0, 1) for index in channels}


@pytest.mark.parametrize("architecture", ["gfx1100", "gfx1201"])
def test_a_desktops_waves_are_not_counted(architecture, monkeypatch, tmp_path):
    def masks(counter):
        writes = decode(build(gpu, builder, [counter])[0].start)[0]
        return [value for register, _, value in writes if register == SQ_PERFCOUNTER_CTRL2]

    monkeypatch.setattr(_chip_layout, "_USER_QUEUE_MODE", tmp_path / "user_queue")
    with shaped_gpu(architecture, engines=4) as (gpu, builder):
        assert masks(SQ_WAVES) == [0xFF00 << 1 | 1]
        (tmp_path / "user_queue").write_text("2\n")  # our own waves may then be in any address space
        assert masks(SQ_CYCLES) == [0xFFFF << 1 | 1]


def test_the_programs_output_may_lie_where_the_builders_process_has_memory_of_its_own():
    with shaped_gpu("gfx1201", engines=4) as (_, builder):
        events = on_every_instance(builder, [SQ_WAVES])
        # The same in every process, never writable, and aqlprofile writes to the output on gfx12.
        for address in (0, 0x7FFF_FFFF_F000, 0xFFFF_FF60_0000):
            assert min(decode(builder.streams(events, address).stop)[1]) == address


@needs_reference
def test_a_whole_chips_streams_are_amds_but_for_the_address_spaces_and_ta():
    cases = [case for case in golden("gfx1100")["cases"] if case["v1"] and not case.get("agent")]
    cases = [
        case for case in cases if all(own.block != "TA" for own in named_events("gfx1100", case["events"]))
    ]
    assert len(cases) >= 3
    with shaped_gpu("gfx1100") as (_, builder):
        for case in cases:
            events = named_events("gfx1100", case["events"])
            streams = builder.streams(events, int(case["output_address"], 16))
            start, read, stop = (as_bytes(case["dwords"][name]) for name in ("start", "read", "stop"))
            narrowed = start.replace(as_bytes("19e2 1ffff"), as_bytes("19e2 1fe01"))
            assert (streams.start, streams.stop) == (narrowed, read + stop), case["name"]
            assert builder.samples(events) == v1_samples("gfx1100", case)


@pytest.mark.parametrize(
    ("architecture", "not_in_this_release"),
    [
        ("gfx906", ()),
        ("gfx1030", ()),
        ("gfx1103", ()),
        ("gfx1151", ("SQG", "TD")),
        ("gfx1201", ()),
    ],
)
def test_every_built_in_counter_can_be_set_up(architecture, not_in_this_release):
    catalogue = load_catalogue(architecture)
    names = [
        n for n in catalogue if not any(slot.block in not_in_this_release for slot in catalogue.slots(n))
    ]
    with shaped_gpu(architecture, engines=2) as (gpu, builder):
        for planned in group_counters(catalogue, [names]).groups:
            counters = [BlockEvent(slot.block, slot.event) for slot in planned.slots]
            sets = BufferSets(builder, gpu, counters, device_wide=False, budget=1 << 20)
            assert sets.build(group_addresses_t(0, 0x2A00_0000_0000, 0x2B00_0000_0000))
            positions = [position for layout in sets.layouts for position in layout.positions]
            assert len(set(positions)) == len(positions) >= len(counters)
            assert 8 * max(positions) < sets.output_bytes
        for block in not_in_this_release:
            with pytest.raises(RocprofpyError, match=f"knows no block {block}.*upgrade ROCm"):
                builder.instances(block)
