"""Whether a GPU is real or simulated."""

from typing import Literal

DeviceKind = Literal["hardware", "virtual", "unknown"]
