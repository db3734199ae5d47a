"""Runs a script, imports and all, inside a session, and writes the result to out/."""

import runpy
import sys

import rocprofpy

with rocprofpy.profile("SQ_WAVES", trace="hip") as session, rocprofpy.range("job", all_threads=True):
    runpy.run_path(sys.argv[1])
session.result.write("out", "csv")
