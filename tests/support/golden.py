"""What AMD's aqlprofile returned for described GPUs."""

import json
import struct
from functools import cache

from rocprofpy.hsa.shim._packet_builder import InstanceEvent, SamplePlace
from support.reference import REFERENCE


@cache
def golden(architecture):
    return json.loads((REFERENCE / "aqlprofile" / f"{architecture}.json").read_text())


def as_bytes(dwords):
    return b"".join(struct.pack("<I", int(word, 16)) for word in dwords.split())


def named_events(architecture, events):
    names = {block["id"]: block["name"] for block in golden(architecture)["blocks"]}
    return [
        InstanceEvent(names.get(block, "unknown"), instance, event) for block, instance, event, _ in events
    ]


def v1_samples(architecture, case):
    events = named_events(architecture, case["events"])
    return [
        SamplePlace(events[index], sample_id, slot) for index, sample_id, slot, *_ in case["v1"]["samples"]
    ]
