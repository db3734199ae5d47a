"""Names that every catalogue understands without listing them."""

import re
from collections.abc import Mapping

from rocprofpy.metrics._entries import Definition

AGENT_PROPERTIES = frozenset(
    """
    array_count caches_count capability cpu_core_id_base cpu_cores_count cu_count cu_per_engine
    cu_per_simd_array device_id domain drm_render_minor fw_version gds_size_in_kb gfx_target_version hive_id
    io_links_count lds_size_in_kb local_mem_size location_id max_engine_clk_ccompute max_engine_clk_fcompute
    max_slots_scratch_cu max_waves_per_cu max_waves_per_simd mem_banks_count num_cp_queues num_gws
    num_sdma_engines num_sdma_queues_per_engine num_sdma_xgmi_engines num_shader_banks num_xcc
    p2p_links_count sdma_fw_version simd_arrays_per_engine simd_count simd_id_base simd_per_cu unique_id
    vendor_id wave_front_size
    """.split()  # noqa: SIM905
)

# rocprof supplies these itself, so its definition files use them without defining them.
CONSTANTS = {
    name: Definition(name, description, unit, expression=expression)
    for name, expression, unit, description in [
        ("CU_NUM", "simd_count/simd_per_cu", "CUs", "Compute units that this GPU has."),
        ("SIMD_NUM", "simd_count", "SIMDs", "Vector units in all of this GPU's compute units."),
        ("SE_NUM", "array_count/simd_arrays_per_engine", "engines", "Shader engines that this GPU has."),
        ("XCC_NUM", "num_xcc", "XCCs", "Compute dies in this GPU, or in its partition."),
        ("MAX_WAVE_SIZE", "wave_front_size", "work-items", "Lanes in one of this GPU's waves."),
    ]
}

ACCUMULATION_SUFFIXES = {"HIGH_RES": "_ACCUM", "LOW_RES": "_ACCUM_LOW_RES"}

_REDUCTIONS = {
    "sum": "Summed over the whole GPU.",
    "avr": "Averaged over the block's instances.",
    "min": "The lowest among the block's instances.",
    "max": "The highest among the block's instances.",
}
_SUFFIXED = re.compile(r"(.+)(_sum|_avr|_min|_max|_ACCUM|_ACCUM_LOW_RES|\[(?:0|[1-9][0-9]{0,8})\])")
_RAW = re.compile(r"([A-Z][A-Z0-9_]*):(0|[1-9][0-9]{0,8})")
_TYPED_SUFFIX = re.compile(r"(.+?)(?:_(sum|avr|min|max)|_(accum|accum_low_res)|\[\s*([0-9]{1,9})\s*\])", re.I)


def implied_definition(name: str, listed: Mapping[str, Definition]) -> Definition | None:
    """What `CU_NUM`, `simd_count`, `SQ:4`, `X[3]`, `X_max` or `X_ACCUM` means, for a hardware counter X."""
    if name in CONSTANTS:
        return CONSTANTS[name]
    if name in AGENT_PROPERTIES:
        return Definition(name, "A property of the GPU, as its driver reports it.")
    suffixed = _SUFFIXED.fullmatch(name)
    if suffixed is None:
        return _raw_event(name)
    stem, suffix = suffixed.groups()
    counter = listed.get(stem) or _raw_event(stem)
    if counter is None or counter.block is None:
        return None
    if suffix.startswith("["):
        description = f"{counter.description} Instance {suffix[1:-1]} only."
        return Definition(name, description.lstrip(), counter.unit, expression=name)
    if suffix[1:] in _REDUCTIONS:
        return reduction_of(counter, suffix[1:])
    if counter.block != "SQ":
        return None
    return accumulation_of(counter, "HIGH_RES" if suffix == "_ACCUM" else "LOW_RES")


def reduction_of(counter: Definition, reduction: str) -> Definition:
    description = f"{counter.description} {_REDUCTIONS[reduction]}".lstrip()
    expression = f"reduce({counter.name},{reduction})"
    return Definition(f"{counter.name}_{reduction}", description, counter.unit, expression=expression)


def accumulation_of(counter: Definition, resolution: str) -> Definition:
    period = "every cycle" if resolution == "HIGH_RES" else "every fourth cycle"
    return Definition(
        counter.name + ACCUMULATION_SUFFIXES[resolution],
        f"{counter.description} Added up {period}.".lstrip(),
        "cycles" if resolution == "HIGH_RES" else "quad-cycles",
        expression=f"accumulate({counter.name},{resolution})",
    )


def split_suffix(typed: str) -> tuple[str, str]:
    """The counter in a name as typed, and the suffix after it (or nothing) in its proper spelling."""
    match = _TYPED_SUFFIX.fullmatch(typed)
    if match is None:
        return typed, ""
    stem, reduction, accumulation, index = match.groups()
    if index is not None:
        return stem, f"[{int(index)}]"
    return stem, f"_{reduction.lower()}" if reduction else f"_{accumulation.upper()}"


def _raw_event(name: str) -> Definition | None:
    match = _RAW.fullmatch(name)
    if match is None:
        return None
    block, event = match.groups()
    return Definition(name, f"Event {event} of the {block} block.", "events", block, int(event))
