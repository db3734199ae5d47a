"""rocprofpy list-agents"""

import json
import os
from typing import TYPE_CHECKING, Any

import click

from rocprofpy.commands._common import device_option, say

if TYPE_CHECKING:
    from rocprofpy.hsa._topology import Node


@click.command("list-agents")
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with all of the driver's properties.")
def list_agents(device: str, as_json: bool) -> None:
    """List the CPUs and GPUs that a run would see."""
    from rocprofpy.run._machine import open_machine
    from rocprofpy.views.terminal._layout import show
    from rocprofpy.views.terminal._listings import agent_lines

    with open_machine(device, os.environ, say) as machine:
        agents = [_describe(node, machine.kind) for node in machine.nodes]
    if as_json:
        click.echo(json.dumps(agents, indent=2))
        return
    show(agent_lines(agents))


def _describe(node: "Node", kind: str) -> dict[str, Any]:
    is_gpu = node.gpu_index is not None
    domain, location = node.pci_address
    pci_address = f"{domain:04x}:{location >> 8:02x}:{location >> 3 & 31:02x}.{location & 7}"
    return {
        "agent_id": node.agent_id,
        "gpu_index": node.gpu_index,
        "architecture": node.architecture if is_gpu else "CPU",
        "device": kind if is_gpu else None,
        "compute_units": node.compute_units if is_gpu else node.properties.get("cpu_cores_count"),
        "pci_address": pci_address if is_gpu else None,
        "name": node.read("name"),
        "properties": node.properties,
    }
