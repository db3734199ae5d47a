"""The CPUs and GPUs that the kernel driver publishes, read without starting a runtime."""

from dataclasses import dataclass
from pathlib import Path

from rocprofpy.gpus._architectures import name_of_version

SYSTEM_TOPOLOGY = Path("/sys/devices/virtual/kfd/kfd/topology")


@dataclass(frozen=True)
class Node:
    folder: Path
    node_id: int
    agent_id: int  # counts the nodes that we may read; a container hides the others
    gpu_index: int | None  # None for a CPU
    properties: dict[str, int]

    @property
    def architecture(self) -> str:
        return name_of_version(self.properties.get("gfx_target_version", 0))

    @property
    def pci_address(self) -> tuple[int, int]:
        """The domain and the bus, device and function. Recent drivers put the partition in the function."""
        return self.properties.get("domain", 0), self.properties.get("location_id", 0)

    @property
    def xccs(self) -> int:
        return self.properties.get("num_xcc") or 1

    @property
    def arrays_per_engine(self) -> int:
        return self.properties["simd_arrays_per_engine"]

    @property
    def engines_per_xcc(self) -> int:
        return self.properties["array_count"] // self.arrays_per_engine // self.xccs

    @property
    def compute_units(self) -> int:
        return self.properties["simd_count"] // self.properties["simd_per_cu"]

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace").strip()

    def parts(self, kind: str) -> list[dict[str, int]]:
        """The properties of each of the node's `mem_banks`, `caches` or `io_links`."""
        return [properties for _, properties in _read_numbered(self.folder / kind)]


def read_topology(root: Path) -> list[Node]:
    nodes: list[Node] = []
    for folder, properties in _read_numbered(root / "nodes"):
        is_gpu = properties.get("simd_count", 0) > 0
        gpu_index = sum(node.gpu_index is not None for node in nodes) if is_gpu else None
        nodes.append(Node(folder, int(folder.name), len(nodes), gpu_index, properties))
    return nodes


def _read_numbered(parent: Path) -> list[tuple[Path, dict[str, int]]]:
    found = []
    for folder in sorted(parent.glob("[0-9]*"), key=lambda path: int(path.name)):
        try:
            lines = [line.split() for line in (folder / "properties").read_text().splitlines()]
        except OSError:  # the driver refuses what the control group may not use
            continue
        properties = {words[0]: int(words[1]) for words in lines if len(words) == 2 and words[1].isdigit()}
        if properties:
            found.append((folder, properties))
    return found
