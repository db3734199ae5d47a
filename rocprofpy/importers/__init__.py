"""Reads the results of rocprof, rocprofv2, rocprofv3 and rocprof-compute, and our own in their formats."""
