"""GPUs as each tool describes them, under the kernel driver's property names."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._csv_table import CsvTable, folded
from rocprofpy.metrics._generated_names import AGENT_PROPERTIES
from rocprofpy.results._profile import Agent
from rocprofpy.textfiles._reading import read_text

_PROPERTIES = {folded(name): name for name in (*AGENT_PROPERTIES, "family_id", "gpu_id")}
_GPU_TYPE = 2


def from_records(records: Iterable[Mapping[str, Any]]) -> list[Agent]:
    """rocprofv3's agents, as in its JSON or as rows of agent_info.csv."""
    agents: list[Agent] = []
    for record in records:
        fields = {folded(key): value for key, value in record.items()}
        is_gpu = fields.get("type") == _GPU_TYPE or str(fields.get("agenttype")).strip().upper() == "GPU"
        node = _whole(fields.get("nodeid"))
        logical = _whole(fields.get("logicalnodeid", node))
        numbers = {name: _whole(fields.get(key)) for key, name in _PROPERTIES.items()}
        agents.append(
            Agent(
                agent_id=len(agents) if logical is None or logical >> 32 else logical,
                node_id=len(agents) if node is None else node,
                gpu_index=sum(agent.gpu_index is not None for agent in agents) if is_gpu else None,
                architecture=_architecture(fields.get("name")) if is_gpu else None,
                product_name=str(fields.get("productname") or "") or None,
                model_name=str(fields.get("modelname") or ""),
                properties={name: value for name, value in numbers.items() if value is not None},
                parts={},
            )
        )
    return agents


def from_agent_info(path: Path) -> dict[str, list[Agent]]:
    """The agents by GUID, since `rocpd convert` lists them for each process.

    Other files have an empty one.
    """
    by_guid: dict[str, list[dict[str, str]]] = {}
    for row in rows_of(path, "Agent_Type"):
        by_guid.setdefault(row.get("guid", ""), []).append(row)
    return {guid: from_records(rows) for guid, rows in by_guid.items()}


def from_rocminfo(path: Path) -> list[Agent]:
    """The .sysinfo.txt that rocprof leaves."""
    records = []
    for section in re.split(r"^Agent \d+\s*$", read_text(path), flags=re.MULTILINE)[1:]:
        given = dict(re.findall(r"^  (\w[^:\n]*): +(.*?) *$", section, re.MULTILINE))
        figures = {key: value.partition("(")[0] for key, value in given.items()}
        shape = _shape(
            units=figures.get("Compute Unit"),
            simds_per_unit=figures.get("SIMDs per CU"),
            engines=figures.get("Shader Engines"),
            wave_size=figures.get("Wavefront Size"),
            clock_mhz=figures.get("Max Clock Freq. (MHz)"),
        )
        names = {
            "node_id": "Node",
            "agent_type": "Device Type",
            "name": "Name",
            "product_name": "Marketing Name",
        }
        records.append(shape | {name: given.get(key) for name, key in names.items()})
    return from_records(records)


def from_sysinfo(row: Mapping[str, str], peaks: Mapping[str, float]) -> Agent:
    """rocprof-compute's GPU, under the headings of any of its versions."""

    def either(*headings: str) -> str | None:
        return next((row[heading] for heading in headings if row.get(heading)), None)

    shape = _shape(
        units=either("cupergpu", "numcu"),
        simds_per_unit=either("simdpercu", "numsimd"),
        engines=either("sepergpu", "numse"),
        wave_size=either("wavesize"),
        clock_mhz=either("maxsclk", "sclk"),
    )
    properties = {
        name: value for name, value in (shape | {"num_xcc": _whole(either("numxcd"))}).items() if value
    }
    product = (either("gpumodel", "name") or "").upper() or None
    return Agent(0, 0, 0, _architecture(either("gpuarch", "gpusoc")), product, "", properties, {}, peaks)


def rows_of(path: Path, *headings: str) -> list[dict[str, str]]:
    """A small table that has one of these headings."""
    table = CsvTable.find(path, lambda found: not found.isdisjoint(map(folded, headings)))
    if table is None:
        raise RocprofpyError(f"{path} has no {headings[0]} column. Put it back, or move the file away.")
    return table.texts()


def _shape(**texts: str | None) -> dict[str, int | None]:
    given = {name: _whole(text) for name, text in texts.items()}
    return {
        "simd_count": (given["units"] or 0) * (given["simds_per_unit"] or 0) or None,
        "simd_per_cu": given["simds_per_unit"],
        "array_count": given["engines"],
        "simd_arrays_per_engine": 1,
        "wave_front_size": given["wave_size"],
        "max_engine_clk_fcompute": given["clock_mhz"],
    }


def _whole(value: object) -> int | None:
    found = re.fullmatch(r"\s*(\d{1,20})(?:[.,]0{1,2})?\s*", str(value), re.ASCII)
    return int(found[1]) if found and int(found[1]) < 2**64 else None


def _architecture(name: object) -> str | None:
    found = re.match(r"\s*(gfx\w+)", str(name).lower())
    return found[1] if found else None
