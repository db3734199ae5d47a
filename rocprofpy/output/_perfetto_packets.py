"""A stream of Perfetto packets, written many at a time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, BinaryIO

import polars as pl
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

from rocprofpy.output._protobuf_columns import Fields, encode
from rocprofpy.results._distinct import map_distinct

_SEQUENCE = 1
_VALUES = "debug_annotation_string_values"
_BYTES_AT_A_TIME = 4 << 20
_BYTES_OF_AN_ARGUMENT = 16
SAMPLES_AT_A_TIME = _BYTES_AT_A_TIME // 64


class Packets:
    """One sequence of packets, in which tracks and interned strings precede the events that use them."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._declarations = Trace()
        self._tracks: dict[Hashable, int] = {}
        self._interned: dict[str, dict[str, int]] = defaultdict(dict)
        self._declare().sequence_flags = TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

    def track(self, key: Hashable, **description: Any) -> int:
        if key not in self._tracks:
            self._tracks[key] = len(self._tracks) + 1
            self._declare(track_descriptor={"uuid": self._tracks[key], **description})
        return self._tracks[key]

    def slices(
        self, category: str, table: pl.DataFrame, arguments: pl.DataFrame, named: pl.DataFrame | None = None
    ) -> None:
        """Writes slices from track, name, start_ns, end_ns and perhaps flow. With no end, one stays open.

        `named` has further arguments whose names differ by row: a column of names, then one of values.
        """
        named = pl.DataFrame() if named is None else named
        step = _BYTES_AT_A_TIME // (_BYTES_OF_AN_ARGUMENT * (arguments.width + named.width // 2 + 4))
        for first in range(0, len(table), step):
            piece, own, pairs = (whole.slice(first, step) for whole in (table, arguments, named))
            texts = pairs.get_columns()
            begin = {
                "type": TrackEvent.TYPE_SLICE_BEGIN,
                "track_uuid": piece["track"],
                "category_iids": self._intern("event_categories", category),
                "name_iid": self._intern_column("event_names", piece["name"].fill_null("")),
                "debug_annotations": [self._argument(column) for column in own if column.count()]
                + list(map(self._named_argument, texts[::2], texts[1::2])),
            }
            if "flow" in piece.columns:
                begin["flow_ids"] = [piece["flow"]]
            end = {"type": TrackEvent.TYPE_SLICE_END, "track_uuid": piece["track"]}
            self._events(len(piece), [(piece["start_ns"], begin), (piece["end_ns"], end)])

    def samples(self, tracks: int | pl.Series, times: pl.Series, values: pl.Series) -> None:
        table = pl.DataFrame({"track": tracks, "time": times, "value": values.cast(pl.Float64)})
        for piece in table.iter_slices(SAMPLES_AT_A_TIME):
            event = {"type": TrackEvent.TYPE_COUNTER, "track_uuid": piece["track"]}
            self._events(len(piece), [(piece["time"], event | {"double_counter_value": piece["value"]})])

    def flush(self) -> None:
        self._file.write(self._declarations.SerializeToString())
        self._declarations.Clear()

    def _argument(self, column: pl.Series) -> Fields:
        name = {"name_iid": self._intern("debug_annotation_names", column.name)}
        if column.name == "result":  # the only one that can be negative
            return name | {"int_value": column}
        if column.dtype.is_numeric():
            return name | {"double_value" if column.dtype.is_float() else "uint_value": column}
        return name | {"string_value_iid": self._intern_column(_VALUES, column)}

    def _named_argument(self, names: pl.Series, values: pl.Series) -> Fields:
        return {
            "name_iid": self._intern_column("debug_annotation_names", names),
            "string_value_iid": self._intern_column(_VALUES, values),
        }

    def _intern(self, table: str, text: str) -> int:
        known = self._interned[table]
        if text not in known:
            known[text] = len(known) + 1
            content = {"str": text.encode()} if table == _VALUES else {"name": text}
            self._declare(interned_data={table: [{"iid": known[text], **content}]})
        return known[text]

    def _intern_column(self, table: str, texts: pl.Series) -> pl.Series:
        return map_distinct(texts, partial(self._intern, table), pl.UInt32())

    def _events(self, rows: int, events: Iterable[tuple[pl.Series, Fields]]) -> None:
        """Writes, for each row in turn, one of each of these events."""
        common = {
            "trusted_packet_sequence_id": _SEQUENCE,
            "sequence_flags": TracePacket.SEQ_NEEDS_INCREMENTAL_STATE,
        }
        packets = [{"timestamp": time, **common, "track_event": event} for time, event in events]
        self.flush()
        self._file.write(encode(Trace.DESCRIPTOR, {"packet": packets}, rows))

    def _declare(self, **content: Any) -> Any:
        return self._declarations.packet.add(trusted_packet_sequence_id=_SEQUENCE, **content)
