"""A started HSA runtime, called from Python."""

import ctypes
from typing import Any

from . import _amd, _core
from ._amd import hsa_amd_agent_info_t
from ._core import hsa_agent_info_t, hsa_agent_t, hsa_device_type_t
from ._declare import bind


class HsaError(Exception):
    pass


class Runtime:
    def __init__(self, library_path: str) -> None:
        # Global, so that AMD's other libraries bind to this copy whatever its file is called.
        self.library = ctypes.CDLL(library_path, ctypes.RTLD_GLOBAL)
        bind(self.library, [own for own in _core.FUNCTIONS + _amd.FUNCTIONS if "intercept" not in own.name])
        self.call("hsa_init")

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, name)(*arguments):
            description = ctypes.c_char_p()
            self.library.hsa_status_string(status, description)
            raise HsaError(f"{name} failed: {(description.value or b'').decode() or hex(status)}")

    def agents(self, kind: hsa_device_type_t) -> list[hsa_agent_t]:
        agents = []

        def collect(agent: hsa_agent_t, data: int) -> int:
            agents.append(hsa_agent_t(agent.handle))
            return 0

        self.call("hsa_iterate_agents", _core.agent_callback(collect), None)
        device = hsa_agent_info_t.HSA_AGENT_INFO_DEVICE
        return [agent for agent in agents if self.agent_number(agent, device) == kind]

    def gpu_at(self, pci_address: tuple[int, int]) -> hsa_agent_t:
        parts = hsa_amd_agent_info_t.HSA_AMD_AGENT_INFO_DOMAIN, hsa_amd_agent_info_t.HSA_AMD_AGENT_INFO_BDFID
        for agent in self.agents(hsa_device_type_t.HSA_DEVICE_TYPE_GPU):
            if tuple(self.agent_number(agent, part) for part in parts) == pci_address:
                return agent
        raise LookupError(f"the runtime has no GPU at PCI location {pci_address[0]:04x}:{pci_address[1]:04x}")

    def agent_number(self, agent: hsa_agent_t, attribute: int) -> int:
        value = ctypes.c_uint32()
        self.call("hsa_agent_get_info", agent, attribute, ctypes.byref(value))
        return value.value
