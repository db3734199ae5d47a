"""A hardware block, as the table of GPUs has it, in the terms of formulas and passes."""

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._architectures import nearest_architecture
from rocprofpy.gpus._blocks import Block
from rocprofpy.metrics._dimensions import INSTANCE, SHADER_ARRAY, SHADER_ENGINE, WGP, XCC

_DIMENSIONS_PER = {
    "die": (),
    "engine": (SHADER_ENGINE,),
    "array": (SHADER_ENGINE, SHADER_ARRAY),
    "wgp": (SHADER_ENGINE, SHADER_ARRAY, WGP),
}


class UnknownBlockError(RocprofpyError):
    """A block that the table of GPUs lacks, which a newer file of definitions may well name."""


def find_block(architecture: str, block: str) -> Block:
    known = nearest_architecture(architecture).blocks
    if block not in known:
        raise UnknownBlockError(
            f"{architecture} has no block {block!r}. Use one of {', '.join(sorted(known))}."
        )
    return known[block]


def slots_per_pass(architecture: str, block: str) -> int:
    return find_block(architecture, block).slots


def block_dimensions(architecture: str, block: str) -> tuple[str, ...]:
    xcc = (XCC,) if nearest_architecture(architecture).most_xccs > 1 else ()
    return (*xcc, INSTANCE, *_DIMENSIONS_PER[find_block(architecture, block).per])


def index_limit(architecture: str, block: str) -> int:
    """One more than the largest `n` in `COUNTER[n]` on the largest chip of this architecture."""
    return find_block(architecture, block).instances * nearest_architecture(architecture).most_xccs


def present_samples(architecture: str, block: str, compute_units: int) -> int | None:
    """How many of a block's samples come from hardware that exists, where its compute units tell that."""
    found = find_block(architecture, block)
    if found.one_per_cu:
        return compute_units
    return compute_units // 2 if found.per == "wgp" else None
