"""Adds a process's PC samples and exact counts by instruction to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from rocprofpy.capture import _format
from rocprofpy.capture._counter_values import ProcessCounters
from rocprofpy.capture._dispatches import DispatchTable
from rocprofpy.capture._instruction_events import InstructionEvents
from rocprofpy.capture._merging import MergedProcess
from rocprofpy.capture._pc_samples import RecordedSamples
from rocprofpy.results._profile import Process


@dataclass
class ByInstruction:
    """Gathers what the processes of a capture have by instruction."""

    damage: list[str] = field(default_factory=list)
    _event_names: list[str] = field(default_factory=list)
    _samples: list[RecordedSamples] = field(default_factory=list)

    def added_to(
        self, process: Process, merged: MergedProcess, counters: ProcessCounters, table: DispatchTable
    ) -> Process:
        events = InstructionEvents(merged, counters, self.damage)
        self._event_names += events.names
        samples = self._read_samples(process, merged)
        if not (samples or events.names):
            return process

        def counts() -> Iterator[pl.DataFrame]:
            yield from samples.counts() if samples else ()
            yield from events.counts(table.ids()) if events.names else ()

        return replace(
            process,
            code_objects=events.code_objects,
            read_instruction_counts=counts,
            read_pc_samples=samples.tables if samples else tuple,
            sampling=samples.sampling if samples else None,
        )

    def counter_names(self) -> list[str]:
        sampled = sorted({name for own in self._samples for name in own.counter_names()})
        return list(dict.fromkeys([*sampled, *self._event_names]))

    def losses(self) -> list[str]:
        return [loss for own in self._samples for loss in own.losses()]

    def warnings(self, processes: Sequence[Process]) -> Iterator[str]:
        yield from (warning for own in self._samples for warning in own.warnings())
        running = [own for own in self._samples if own.was_running]
        has_kernels = any(own.dispatch_count for own in processes)
        if running and has_kernels and not any(own.stored_count for own in running):
            method, _, interval = running[0].sampling
            yield (
                "No PC sample was taken, as the kernels ran for too short a time. Run them for longer, or "
                f"set --pc-sampling-method {method} with a --pc-sampling-interval below {interval:,}."
            )

    def _read_samples(self, process: Process, merged: MergedProcess) -> RecordedSamples | None:
        path = merged.first.folder / _format.SAMPLING
        try:
            description = _format.read_json(path, _format.SamplingFile)
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            self.damage.append(f"{path} cannot be read")
            return None
        architectures = {own.agent_id: own.architecture for own in process.agents if own.architecture}
        self._samples.append(RecordedSamples(merged.first, description, architectures, self.damage))
        return self._samples[-1]
