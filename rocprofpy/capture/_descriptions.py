"""Reads the JSON files that describe a whole capture: its manifest and its agents."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.hsa.pyhsa._records import CAPTURE_VERSION
from rocprofpy.results._profile import Agent
from rocprofpy.results._record_kinds import RECORD_KINDS


class _Label(TypedDict, total=False):
    """The keys that the manifest has in every version."""

    magic: str
    version: int


def read_descriptions(folder: Path) -> tuple[_format.Manifest, Sequence[_format.AgentFile]]:
    try:
        content = json.loads((folder / _format.MANIFEST).read_bytes())
        label = _format.shaped(content, _Label)
        if label.get("magic") != _format.MAGIC:
            raise RocprofpyError(f"{folder} is not a rocprofpy capture.")
        if label.get("version", 0) > CAPTURE_VERSION:
            raise RocprofpyError(
                f"{folder} is a capture of version {label['version']}, and this rocprofpy reads up to "
                f"{CAPTURE_VERSION}. Upgrade rocprofpy."
            )
        manifest = _format.shaped(content, _format.Manifest)
        for architecture in manifest["architectures"].values():
            _format.shaped(architecture["definitions"], list[_format.StoredDefinition])
        if unknown := set(manifest["traces"]) - set(RECORD_KINDS):
            raise ValueError(f"{min(unknown)} is no kind of record that this rocprofpy knows")
        return manifest, _parse_agents((folder / _format.AGENTS).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise RocprofpyError(
            f"The capture {folder} cannot be read without its {_format.MANIFEST} and {_format.AGENTS}, "
            f"and one is missing or damaged: {error}"
        ) from None


@lru_cache(maxsize=16)
def _parse_agents(content: bytes) -> Sequence[_format.AgentFile]:
    """The ranks of a host share one copy, which for eight GPUs lists thousands of caches."""
    return _format.shaped(json.loads(content), list[_format.AgentFile])


def make_agent(stored: _format.AgentFile, product: _format.SeenProduct | None) -> Agent:
    """An agent that was hidden from the process has no product."""
    family = {"family_id": product["family_id"]} if product and product["family_id"] else {}
    return Agent(
        agent_id=stored["agent_id"],
        node_id=stored["node_id"],
        gpu_index=stored["gpu_index"],
        architecture=stored["architecture"],
        product_name=product["name"] if product else None,
        model_name=stored["model_name"],
        properties=stored["properties"] | family,
        parts=stored["parts"],
    )
