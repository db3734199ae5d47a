"""The hardware blocks of each GPU family: how many counters they hold and how they are replicated."""

from typing import Literal, NamedTuple

Replication = Literal["die", "engine", "array", "wgp"]


class Block(NamedTuple):
    slots: int  # the counters that it can count at once
    instances: int = 1  # in each place where it is replicated, on the family's largest chip
    per: Replication = "die"
    event_limit: int = 1024  # the hardware cuts a larger id to its select field and counts another event
    one_per_cu: bool = False


_FRONT_END = {
    "CPC": Block(2),
    "CPF": Block(2),
    "GRBM": Block(2, event_limit=64),
    "SPI": Block(6, 1, "engine"),
}
GFX9_BLOCKS = _FRONT_END | {
    "GDS": Block(4),
    "SQ": Block(8, 1, "engine", event_limit=512),
    "TA": Block(2, 16, "engine", event_limit=256, one_per_cu=True),
    "TD": Block(2, 16, "engine", event_limit=256, one_per_cu=True),
    "TCP": Block(4, 16, "engine", one_per_cu=True),
    "TCA": Block(4, 32),
    "TCC": Block(4, 32),
    "GCEA": Block(2, 32),
}
CHIPLET_BLOCKS = GFX9_BLOCKS | {"TCC": Block(4, 16)}
GFX10_BLOCKS = _FRONT_END | {
    "GDS": Block(4),
    "SQ": Block(8, 1, "engine", event_limit=512),
    "TA": Block(2, 16, "engine", event_limit=256),
    "GL1A": Block(4, 8, "array"),
    "GL1C": Block(4, 8, "array"),
    "GL2A": Block(4, 32),
    "GL2C": Block(4, 32),
    "GCEA": Block(2, 16),
}
GFX11_BLOCKS = GFX10_BLOCKS | {
    "SQ": Block(8, 1, "wgp", event_limit=512),
    "SQG": Block(8, 1, "engine", event_limit=512),
    # aqlprofile gives these 16 instances in each engine or array, which hsa/shim/_radeon_builder.py corrects.
    "TA": Block(2, 2, "wgp", event_limit=256, one_per_cu=True),
    "TD": Block(2, 2, "wgp", event_limit=256, one_per_cu=True),
    "TCP": Block(4, 2, "wgp", one_per_cu=True),
    "GL1A": Block(4, 4, "array"),
    "GL1C": Block(4, 4, "array"),
}
GFX12_BLOCKS = _FRONT_END | {
    # aqlprofile reports 16 SQ counters, but has registers for 8: the odd ones serve streaming only.
    "SQ": Block(8, 1, "wgp", event_limit=512),
    "SQG": Block(8, 1, "engine", event_limit=512),
    "TA": Block(2, 2, "wgp", one_per_cu=True),
    "TD": Block(2, 2, "wgp", one_per_cu=True),
    "TCP": Block(4, 2, "wgp", one_per_cu=True),
    "GL1A": Block(4, 1, "array"),
    "GL1C": Block(4, 4, "array"),
    "GL2A": Block(4, 4),
    "GL2C": Block(4, 32),
    "GCEA": Block(2, 36),
}
