"""What the controller and the probe say to each other about PC sampling."""

from pathlib import Path

from rocprofpy.gpus._pc_sampling import STOCHASTIC
from rocprofpy.hsa.pyhsa import _messages as messages
from rocprofpy.hsa.pyhsa._pc_sampling import hsa_ven_amd_pcs_method_kind_t as methods
from rocprofpy.hsa.pyhsa._pc_sampling import hsa_ven_amd_pcs_units_t as units
from rocprofpy.hsa.shim._pass_config import SamplingConfig

_STEP = messages.sampling_step_t
_FAILURES = {
    _STEP.SAMPLING_RUNTIME_IS_OLD: "PC sampling needs ROCm 7 or later, and its runtime, {runtime}, is older.",
    _STEP.SAMPLING_IS_NOT_OFFERED: (
        "its runtime, {runtime}, offers no PC sampling (status {status:#x}). Unset HSA_DISABLE_PC_SAMPLING, "
        "and run without a debugger."
    ),
    _STEP.SAMPLING_HAS_NO_ROOM: "there is no room for them in memory or on the disk.",
    _STEP.SAMPLING_WAS_REFUSED: (
        "the runtime or the driver refused (status {status:#x}). Another profiler may be sampling that GPU."
    ),
}


def sampling_message(config: SamplingConfig | None) -> messages.pc_sampling_config_t:
    message = messages.pc_sampling_config_t()
    if config:
        message.interval = config.interval
        message.method, message.units = (
            (methods.HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1, units.HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES)
            if config.method == STOCHASTIC
            else (
                methods.HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1,
                units.HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS,
            )
        )
        for agent_id in config.agent_ids:
            message.on_agent[agent_id] = True
    return message


def sampling_failure(pid: int, runtime: Path, body: bytes) -> str:
    failure = messages.sampling_failure_t.from_buffer_copy(body)
    reason = _FAILURES[failure.step].format(runtime=runtime, status=failure.status)
    return f"Process {pid} gets no PC samples: {reason}"
