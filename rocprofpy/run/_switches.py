"""rocprofv3's switches for tracing, which are options and keys of input files alike."""

from typing import NamedTuple

from rocprofpy.results._record_kinds import RECORD_KINDS

KERNELS = "kernel"
_KINDS_BELOW_HIP = ("hsa_api",)


class Switch(NamedTuple):
    kinds: frozenset[str]  # of record, and KERNELS
    domains: frozenset[str] = frozenset()  # of API functions
    help: str = ""  # one without it is left out of --help


def _make_switches() -> dict[str, Switch]:
    kernels = Switch(frozenset([KERNELS]), help="Trace kernels. The default when nothing else is named.")
    switches = {"kernel_trace": kernels}
    for kind in RECORD_KINDS.values():
        for position, (name, domains) in enumerate(kind.switches.items()):
            help_text = "" if position else f"Trace {kind.label}."
            switches[name] = Switch(frozenset([kind.name]), frozenset(domains), help_text)
    usual = [kind for kind in RECORD_KINDS.values() if kind.name not in _KINDS_BELOW_HIP]
    switches["runtime_trace"] = Switch(
        kernels.kinds | {kind.name for kind in usual},
        frozenset(kind.usual_domain for kind in usual),
        "All of these but HSA calls.",
    )
    switches["sys_trace"] = Switch(
        kernels.kinds.union(RECORD_KINDS),
        frozenset(domain for switch in switches.values() for domain in switch.domains),
        "All of these.",
    )
    return switches


SWITCHES = _make_switches()
