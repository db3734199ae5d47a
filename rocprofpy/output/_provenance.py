"""What every format says about where its results came from."""

import shlex

from rocprofpy.results._profile import Counter, Process, Profile


def run_facts(profile: Profile) -> list[tuple[str, str]]:
    facts = [("Device", str(profile.device)), ("Command", shlex.join(profile.command))]
    facts.append(("Results", "partial" if profile.partial else "complete"))
    if len(places := {(process.rank, process.job_size) for process in profile.processes}) == 1:
        named = zip(("Rank", "Job size"), places.pop(), strict=True)
        facts += [(name, str(number)) for name, number in named if number is not None]
    for sampling in dict.fromkeys(filter(None, (process.sampling for process in profile.processes))):
        facts += [(f"PC sampling {name}", str(value)) for name, value in sampling._asdict().items() if value]
    counters = (
        counter for process in profile.processes for counter in _described(process) if counter.fidelity
    )
    facts += dict.fromkeys((f"Fidelity of {counter.name}", counter.fidelity or "") for counter in counters)
    return facts + [("Warning", warning) for warning in profile.warnings]


def _described(process: Process) -> list[Counter]:
    return [*process.counters, *(counter for series in process.device_series for counter in series.counters)]
