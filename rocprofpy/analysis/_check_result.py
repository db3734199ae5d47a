"""What a check found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rocprofpy.analysis._comparison import Comparison
from rocprofpy.analysis._kernel_means import KernelMeans
from rocprofpy.analysis._wording import counted

Status = Literal["pass", "breach", "unchecked"]

PROGRAM = "(the whole program)"  # among the kernels that were checked

_EXIT_STATUSES = {"pass": 0, "breach": 1, "unchecked": 2}


class Problem(NamedTuple):
    status: Status
    kernel: str | None
    message: str


@dataclass(frozen=True)
class CheckResult:
    problems: Sequence[Problem]
    checks: Mapping[str, int]  # how many limits each kernel was held to
    comparison: Comparison | None = None
    notes: Sequence[str] = ()
    run: KernelMeans | None = None  # with the metrics that the budget names

    @property
    def verdict(self) -> Status:
        """The worst status. A check that was not made outweighs a breach."""
        return max(
            (problem.status for problem in self.problems), key=_EXIT_STATUSES.__getitem__, default="pass"
        )

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUSES[self.verdict]

    @property
    def kernels_with_problems(self) -> list[str]:
        return list(dict.fromkeys(problem.kernel for problem in self.problems if problem.kernel))

    @property
    def headline(self) -> str:
        found = Counter(problem.status for problem in self.problems)
        kernels = len(self.checks.keys() - {PROGRAM})
        tested = counted(sum(self.checks.values()), "limit")
        tested += f" on {counted(kernels, 'kernel')}" if kernels else ""
        breaches = counted(found["breach"], "breach")
        not_made = f"{counted(found['unchecked'], 'check')} not made"
        if found["unchecked"] and not self.checks:
            return f"Not checked: {not_made}."
        if found["unchecked"]:
            return f"Not checked in full: {not_made}, and {breaches} in {tested}."
        return f"Failed: {breaches} in {tested}." if found["breach"] else f"Passed: {tested}."

    @property
    def text(self) -> str:
        lines = [f"{kernel}: {message}" if kernel else message for _, kernel, message in self.problems]
        if self.comparison:
            for kernel, worse in self.comparison.worse_lines.items():
                lines += [f"{kernel}: {own.sentence(own.file)}" for own in worse]
            lines += [f"Paired kernel: {old} is now {new}" for new, old in self.comparison.renamed.items()]
            lines += [f"New kernel: {name}" for name in self.comparison.new]
            lines += [f"Vanished kernel: {name}" for name in self.comparison.vanished]
        return "\n".join([self.headline, *lines, *self.notes])
