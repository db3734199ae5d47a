"""The CSV files of counts by line and by instruction."""

from rocprofpy.output._csv_text import write_table
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._profile import Profile
from rocprofpy.results._source_lines import instruction_table, line_table

_HEADINGS = {
    "kernel_name": "Kernel_Name",
    "function": "Function",
    "offset": "Offset",
    "instruction": "Instruction",
    "file": "File",
    "line": "Line",
    "counter": "Counter_Name",
    "value": "Counter_Value",
}


def write_source_lines(profile: Profile, files: OutputFiles) -> None:
    instructions = instruction_table(profile).drop("text")
    for kind, table in ("source_lines.csv", line_table(instructions)), ("instructions.csv", instructions):
        named = table.rename(_HEADINGS.__getitem__)
        with files.open(kind) as file:
            write_table(file, named.columns, [named] if len(named) else [])
