"""Reading the file given with `-i`. As in AMD's tools, its extension tells the format."""

from pathlib import Path

from rocprofpy.run.inputs._job import InputFile
from rocprofpy.run.inputs._legacy import read_text_input, read_xml_input

__all__ = ["InputFile", "read_input_file"]


def read_input_file(path: Path) -> InputFile:
    extension = path.suffix.lower()
    if extension in (".yaml", ".yml", ".json"):
        from rocprofpy.run.inputs._job_files import read_jobs  # yaml is slow to import

        return read_jobs(path)
    return read_xml_input(path) if extension == ".xml" else read_text_input(path)
