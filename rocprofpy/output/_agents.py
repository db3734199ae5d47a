"""An agent's properties under rocprofv3's names, which add a few to the driver's."""

from collections.abc import Mapping
from typing import Any

from rocprofpy.results._profile import Agent

_FROM_DRIVER = """
    cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base simd_id_base
    max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size array_count
    simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id
    device_id location_id domain drm_render_minor num_sdma_engines num_sdma_xgmi_engines
    num_sdma_queues_per_engine num_cp_queues max_engine_clk_fcompute sdma_fw_version fw_version capability
    local_mem_size hive_id gpu_id
"""
# Fixed in ROCr, which the driver does not publish.
_LAUNCH_LIMITS = {
    "workgroup_max_size": 1024,
    "grid_max_size": 2**32 - 1,
    **{f"workgroup_max_dim_{axis}": 1024 for axis in "xyz"},
    "grid_max_dim_x": 2**31 - 1,
    "grid_max_dim_y": 2**16 - 1,
    "grid_max_dim_z": 2**16 - 1,
}


def agent_fields(agent: Agent) -> dict[str, Any]:
    given = agent.properties
    is_gpu = agent.gpu_index is not None
    # A CPU has none of a GPU's parts, so there a missing property is zero and not unknown.
    fields: dict[str, Any] = {name: given.get(name, None if is_gpu else 0) for name in _FROM_DRIVER.split()}
    fields |= {name: limit if is_gpu else 0 for name, limit in _LAUNCH_LIMITS.items()}
    fields |= _gpu_shape(given) if is_gpu else _cpu_shape(given)
    return fields | {
        "node_id": agent.node_id,
        "logical_node_id": agent.agent_id,
        "agent_type": "GPU" if is_gpu else "CPU",
        "num_xcc": given.get("num_xcc", 1),
        "max_engine_clk_ccompute": given.get("max_engine_clk_ccompute"),
        "family_id": given.get("family_id"),
        "name": agent.architecture or agent.product_name,
        "vendor_name": "AMD" if is_gpu else "CPU",
        "product_name": agent.product_name,
        "model_name": agent.model_name,
    }


def _gpu_shape(given: Mapping[str, int]) -> dict[str, int | None]:
    units = _ratio(given.get("simd_count"), given.get("simd_per_cu"))
    engines = _ratio(given.get("array_count"), given.get("simd_arrays_per_engine"))
    return {
        "cu_count": units,
        "num_shader_banks": engines,
        "cu_per_engine": _ratio(units, engines),
        "max_waves_per_cu": given.get("simd_per_cu", 0) * given.get("max_waves_per_simd", 0) or None,
    }


def _cpu_shape(given: Mapping[str, int]) -> dict[str, int | None]:
    return {
        "cu_count": given.get("cpu_cores_count"),
        "num_shader_banks": 0,
        "cu_per_engine": 0,
        "max_waves_per_cu": 0,
    }


def _ratio(whole: int | None, part: int | None) -> int | None:
    return whole // part if whole and part else None
