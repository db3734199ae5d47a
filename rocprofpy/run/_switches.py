"""rocprofv3's switches for tracing, which are options and keys of input files alike."""

from typing import NamedTuple

from rocprofpy.results._record_kinds import RECORD_KINDS

KERNELS = "kernel"
BUNDLES = ("runtime_trace", "sys_trace")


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
    switches["kokkos_trace"] = switches["kokkos_trace"]._replace(
        help="Make ranges of Kokkos's labels, and name kernels after them."
    )
    usual = [kind for kind in RECORD_KINDS.values() if kind.bundle == "runtime_trace"]
    switches["runtime_trace"] = Switch(
        kernels.kinds | {kind.name for kind in usual},
        frozenset(kind.usual_domain for kind in usual),
        "Trace kernels, markers, memory, and the calls of HIP and the libraries above it.",
    )
    bundled = [kind for kind in RECORD_KINDS.values() if kind.bundle]
    switches["sys_trace"] = Switch(
        kernels.kinds | {kind.name for kind in bundled},
        frozenset(domain for kind in bundled for domain in kind.domains),
        "The same, and HSA's and the HIP compiler's calls.",
    )
    return switches


SWITCHES = _make_switches()
