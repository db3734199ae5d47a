"""Says what a file is that holds no results which we read, and what to use in its place."""

from collections.abc import Collection
from pathlib import Path

from rocprofpy.importers._compression import plain_name

FORMATS = (
    "rocprofpy reads its own captures, the CSV, JSON and .db files of rocprof and rocprofv3, "
    "rocprof-compute's folders and torch.profiler's traces"
)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".lz4", ".lz", ".lzma", ".br", ".z")
_NAME_ANOTHER = "Name the run's capture, or its CSV, JSON or .db files"
_UNPACK = "Unpack it, and name the folder"
_BY_SUFFIX = {
    ".pftrace": ("a Perfetto trace", _NAME_ANOTHER),
    ".proto": ("a Perfetto trace", _NAME_ANOTHER),
    ".otf2": ("an OTF2 trace", _NAME_ANOTHER),
    ".parquet": ("a Parquet table", _NAME_ANOTHER),
    ".rdf": ("an RDF container", _NAME_ANOTHER),
    ".html": ("a web page", _NAME_ANOTHER),
    ".att": ("a thread trace", "ROCprof Compute Viewer shows those"),
    ".rgp": ("a profile of Radeon GPU Profiler", "Open it there"),
    ".rpd": ("a database of rocmProfileData", "Profile the program with rocprofpy, or with rocprofv3"),
    ".nsys-rep": ("a report of Nsight Systems", FORMATS),
    ".ncu-rep": ("a report of Nsight Compute", FORMATS),
    ".xlsx": ("a spreadsheet", "Save it as UTF-8 CSV"),
    ".ods": ("a spreadsheet", "Save it as UTF-8 CSV"),
    **dict.fromkeys(ARCHIVE_SUFFIXES, ("an archive", _UNPACK)),
}


def other_format(path: Path) -> str | None:
    """A sentence about a file whose name shows a format that we do not read."""
    found = _BY_SUFFIX.get(Path(plain_name(path)).suffix.lower())
    return found and _sentence(path, *found)


def other_database(path: Path, tables: Collection[str]) -> str:
    if "rocpd_op" in tables:
        return _sentence(path, *_BY_SUFFIX[".rpd"])
    if any(name.startswith("compute_") for name in tables):
        return _sentence(path, "rocprof-compute's analysis database", "Name the workload's folder")
    return _sentence(path, "an SQLite database without a profiler's tables", FORMATS)


def _sentence(path: Path, what: str, advice: str) -> str:
    return f"{path} is {what}, which rocprofpy does not read. {advice}."


class NoResultsError(Exception):
    """A file is whole, and holds nothing that we read. Only one that the user named is refused for it."""
