"""Writes GPU time as folded stacks: device, ROCTx ranges and kernel. Speedscope and flamegraph.pl read them.

pip install ./examples/writer
rocprofpy run --marker-trace --kernel-trace -f folded -- ./app
"""

import re
from collections import Counter

import polars as pl

from rocprofpy import Profile
from rocprofpy.output import OutputFiles


class FoldedWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        root = f"{profile.device} GPU" + " (partial)" * profile.partial
        nanoseconds: Counter[str] = Counter()
        for batch in profile.batches():  # a few rows at a time, so that any capture fits in memory
            times = batch.dispatches.group_by("range_path", "kernel_name").agg(
                time=(pl.col("end_ns") - pl.col("start_ns")).sum()
            )
            for ranges, kernel, time in times.iter_rows():
                frames = [root, *(ranges.split(" > ") if ranges else []), kernel]
                nanoseconds[";".join(re.sub(r"[;\s]", " ", frame) for frame in frames)] += time

        with files.open("stacks.folded") as file:
            for stack, time in nanoseconds.most_common():
                file.write(f"{stack} {time}\n".encode())
