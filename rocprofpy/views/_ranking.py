"""A ranking of configurations as text, in any view."""

from rocprofpy.analysis._ranking import Ranking, Trial
from rocprofpy.analysis._wording import counted, duration, number
from rocprofpy.views import _verdicts
from rocprofpy.views._labels import fit

_LONGEST_VALUE = 30


def title(ranking: Ranking) -> str:
    basis = "time" if ranking.has_real_times else "floor"
    return f"{counted(len(ranking.trials), 'configuration')}, ranked by {basis}"


def note(ranking: Ranking) -> str:
    if ranking.has_real_times:
        return ""
    return (
        "There is no real GPU, so they are ranked by the floor: the least time that a call's counts allow. "
        "It is no prediction of the time."
    )


def label(trial: Trial) -> str:
    """Its parameters."""
    return ", ".join(f"{name}={value_text(value)}" for name, value in trial.parameters.items())


def value_text(value: object) -> str:
    return fit(str(getattr(value, "__name__", value)), _LONGEST_VALUE)


def limit(trial: Trial) -> str:
    return "failed" if trial.error else _verdicts.limit(trial.verdict) if trial.verdict else ""


def relative(trial: Trial) -> str:
    return "" if trial.relative is None else f"{trial.relative:.2f}x"


def columns(ranking: Ranking) -> list[list[str]]:
    """The table's columns, each with its heading first. Those that would be empty are left out."""
    trials = ranking.trials
    found = [["#", *map(str, range(1, len(trials) + 1))]]
    for name in dict.fromkeys(name for trial in trials for name in trial.parameters):
        found.append([name, *(value_text(own.parameters.get(name, "")) for own in trials)])
    found += [
        ["Time", *(duration(own.time_ns) if ranking.has_real_times else "" for own in trials)],
        ["Floor", *(duration(own.floor_ns) for own in trials)],
        ["Cost", *map(relative, trials)],
        ["Limit", *map(limit, trials)],
        ["Occupancy", *map(_occupancy, trials)],
    ]
    for name in dict.fromkeys(name for trial in trials for name in trial.counters):
        found.append([name, *(number(own.counters.get(name)) for own in trials)])
    return [column for column in found if any(column[1:])]


def reasons(ranking: Ranking) -> list[str]:
    """What limits the best, and what holds each of the others back."""
    sentences = []
    best = ranking.trials[0]
    if best.relative and best.verdict and best.verdict.limit:
        sentences.append(f"#1 {_verdicts.explanation(best.verdict)}")
    places: dict[str, list[str]] = {}
    for place, trial in enumerate(ranking.trials, 1):
        for reason in [f"Failed: {trial.error}"] if trial.error else (own.title for own in trial.findings):
            places.setdefault(reason, []).append(f"#{place}")
    return sentences + [f"{', '.join(dict.fromkeys(own))}: {reason}" for reason, own in places.items()]


def _occupancy(trial: Trial) -> str:
    allowed = trial.occupancy
    return f"{allowed.waves_per_simd:g}/{allowed.most_waves_per_simd}" if allowed else ""
