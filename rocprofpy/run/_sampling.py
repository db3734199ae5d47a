"""Chooses how to take PC samples, or refuses and names the GPU, driver or runtime that cannot."""

import errno
import os
from collections.abc import Iterable, Mapping, Sequence

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._architectures import ARCHITECTURES, nearest_architecture
from rocprofpy.gpus._pc_sampling import HOST_TRAP, STOCHASTIC, UNITS
from rocprofpy.hsa._sampling_driver import DriverAnswer, Offer, ask_driver
from rocprofpy.hsa._sampling_runtime import runtime_too_old
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._pass_config import SamplingConfig
from rocprofpy.run._sampling_options import SamplingOptions

# About 2,000 times a second, either way.
_USUAL_INTERVALS = {STOCHASTIC: 1 << 20, HOST_TRAP: 512}
_UNIT_WORDS = {STOCHASTIC: "cycles", HOST_TRAP: "microseconds"}
_HEAP_HIDDEN_FROM_HOST = 2
_WITHOUT_A_GPU = "For exact counts by line with no GPU, use --device virtual with --pmc and --by-line."
_NO_SUCH_CALL = "the kernel driver has no PC sampling. Install AMD's own amdgpu-dkms, of ROCm 7 or later."
_DRIVER_PROBLEMS = {
    errno.ENOTTY: _NO_SUCH_CALL,
    errno.EINVAL: _NO_SUCH_CALL,
    errno.EOPNOTSUPP: "the kernel driver does not sample this GPU. Upgrade amdgpu-dkms and the firmware.",
    errno.EBUSY: "the kernel driver does not sample under a debugger. Run without one.",
}


def check_architectures(options: SamplingOptions, architectures: Iterable[str]) -> None:
    problems = [_architecture_problem(name, options.method) for name in architectures]
    if problems and all(problems):
        raise RocprofpyError(f"PC sampling is not possible: {problems[0]}")


def check_runtime(program: str, environment: Mapping[str, str]) -> None:
    if found := runtime_too_old(program, environment):
        runtime, is_linked = found
        whose = "the program's runtime" if is_linked else "the only runtime to be found"
        elsewhere = "" if is_linked else " If the program brings a newer one, set ROCM_PATH to its folder."
        raise RocprofpyError(
            f"PC sampling needs ROCm 7 or later, and {whose}, {runtime}, is older.{elsewhere} "
            + _WITHOUT_A_GPU
        )


def choose_sampling(
    options: SamplingOptions, gpus: Sequence[Node], environment: Mapping[str, str]
) -> SamplingConfig:
    """The method that most GPUs have, and of two the one that gives stall reasons."""
    answers = ask_driver([int(gpu.read("gpu_id")) for gpu in gpus], environment)
    methods = [options.method] if options.method else list(_USUAL_INTERVALS)
    configs = [_config(method, options.interval, gpus, answers) for method in methods]
    best = max(configs, key=lambda config: len(config.agent_ids))
    if not best.agent_ids:
        capable = [gpu for gpu in gpus if not _architecture_problem(gpu.architecture, options.method)]
        raise RocprofpyError(configs[-1].refusals[(capable or gpus)[0].agent_id])
    return best


def _config(
    method: str, interval: int | None, gpus: Sequence[Node], answers: Sequence[DriverAnswer]
) -> SamplingConfig:
    in_use = (offer.in_use for answer in answers for offer in answer.offers if offer.method == method)
    interval = interval or next(filter(None, in_use), _USUAL_INTERVALS[method])
    refusals = {
        gpu.agent_id: f"GPU {gpu.gpu_index} cannot be sampled: {problem}"
        for gpu, answer in zip(gpus, answers, strict=True)
        if (problem := _problem(gpu, answer, method, interval))
    }
    agent_ids = [gpu.agent_id for gpu in gpus if gpu.agent_id not in refusals]
    return SamplingConfig(method, UNITS[method], interval, agent_ids, refusals)


def _architecture_problem(name: str, method: str | None) -> str | None:
    sampling = nearest_architecture(name).pc_sampling
    if not sampling:
        able = ", ".join(row.name for row in ARCHITECTURES.values() if row.pc_sampling)
        return f"{name} lacks the hardware for it, which {able} have. {_WITHOUT_A_GPU}"
    if method and method not in sampling.methods:
        return f"{name} has no {method} sampling. Use --pc-sampling alone, which picks {HOST_TRAP}."
    return None


def _problem(gpu: Node, answer: DriverAnswer, method: str, interval: int) -> str | None:
    sampling = nearest_architecture(gpu.architecture).pc_sampling
    if not sampling or method not in sampling.methods:
        return _architecture_problem(gpu.architecture, method)
    if answer.error:
        return _DRIVER_PROBLEMS.get(answer.error, f"the kernel driver says {os.strerror(answer.error)!r}.")
    if answer.revision < (needed := sampling.methods[method]):
        return "the kernel driver's PC sampling is of revision {}.{}, ".format(
            *answer.revision
        ) + "and {} on {} needs {}.{}. Upgrade amdgpu-dkms.".format(method, gpu.architecture, *needed)
    if any(bank.get("heap_type") == _HEAP_HIDDEN_FROM_HOST for bank in gpu.parts("mem_banks")):
        return "the runtime would crash, as the host cannot map the GPU's memory. Turn on Resizable BAR."
    for offer in answer.offers:
        if offer.in_use and (offer.method, offer.in_use) != (method, interval):
            how = f"{offer.method}, every {offer.in_use} {_UNIT_WORDS[offer.method]}"
            return f"another process samples it by {how}. Use the same, or wait for it to end."
    offer_of_method = next((offer for offer in answer.offers if offer.method == method), None)
    if not offer_of_method:
        return (
            f"the kernel driver does not offer {method} sampling on it. Upgrade amdgpu-dkms and the firmware."
        )
    return _interval_problem(offer_of_method, interval)


def _interval_problem(offer: Offer, interval: int) -> str | None:
    is_whole = interval.bit_count() == 1 or not offer.needs_power_of_two
    if offer.in_use or (is_whole and offer.shortest <= interval <= offer.longest):
        return None
    kind = "a power of two " if offer.needs_power_of_two else ""
    end = f" to {offer.longest:,}" if offer.longest < 1 << 63 else ""  # the driver's way to say no limit
    limits = f"from {offer.shortest:,}{end} {_UNIT_WORDS[offer.method]}"
    return f"its {offer.method} interval is {kind}{limits}, not {interval:,}. Change --pc-sampling-interval."
