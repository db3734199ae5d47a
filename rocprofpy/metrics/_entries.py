"""What a catalogue holds, and the hardware slots that its entries come down to."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Definition:
    """A hardware counter (block and event), a derived metric (expression) or an agent property (neither)."""

    name: str
    description: str = ""
    unit: str = ""
    block: str | None = None
    event: int | None = None
    expression: str | None = None
    file: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)

    @property
    def label(self) -> str:
        """The name, after its file and line if it has them: how a message about it starts."""
        if self.file is None:
            return self.name
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.name}"


@dataclass(frozen=True)
class Slot:
    """One counter register, programmed alike in every instance of its block."""

    key: str
    block: str
    event: int


# Slots that must be adjacent: a counter alone, or a level counter and then its accumulator.
SlotChain = tuple[Slot, ...]
