"""Findings as SARIF 2.1.0, which code hosts show on their lines in a pull request."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from rocprofpy.analysis._report import Finding, FindingLine, Report
from rocprofpy.analysis._reporting import build_report
from rocprofpy.binaries._listings import NO_LINE_TABLES
from rocprofpy.binaries._source_text import repository_path
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._profile import Profile
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _formatting, _lines, _verdicts

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_KERNELS = 500
_NAME_WIDTH = 100


class SarifWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        text = sarif_text(build_report(profile, most_rows=_MOST_KERNELS, with_engines=False))
        with files.open("results.sarif") as file:
            file.write(text.encode())


def sarif_text(report: Report) -> str:
    """GitHub refuses a file with a result that has no line, so such findings become notifications."""
    names, labels = _formatting.row_names(report, _NAME_WIDTH), _lines.files_in(report)
    placed = [own for own in report.findings if _placed_lines(own)]
    unplaced = [own for own in report.findings if not _placed_lines(own)]
    rules = {own.id: _rule(own) for own in reversed(placed)}
    notes = [*report.warnings, *report.line_notes, *(_message(own, report, names) for own in unplaced)]
    notes += [NO_LINE_TABLES] if any(own.row and own.origin == "user" for own in unplaced) else []
    run = {
        "tool": {
            "driver": {
                "name": "rocprofpy",
                "version": version("rocprofpy"),
                "rules": [rules[own] for own in sorted(rules)],
            }
        },
        "invocations": [
            {
                "executionSuccessful": not report.partial,
                "toolExecutionNotifications": [
                    {"level": "note", "message": _text(own)} for own in dict.fromkeys(notes)
                ],
            }
        ],
        "results": [_result(own, report, _message(own, report, names), labels) for own in placed],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _placed_lines(finding: Finding) -> list[FindingLine]:
    return [own for own in finding.lines if own.file and own.line]


def _rule(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "shortDescription": _text(finding.title),
        "properties": {"tags": ["performance"]},
    }


def _message(finding: Finding, report: Report, names: list[str]) -> str:
    where = f" in {names[finding.row - 1]}" if finding.row else ""
    gain = _verdicts.gain(finding, report)
    return f"{finding.title}{where}: {finding.evidence}{f' ({gain})' if gain else ''}. {finding.advice}"


def _result(finding: Finding, report: Report, message: str, labels: Mapping[str, str]) -> dict[str, Any]:
    assert finding.row
    first, *others = _placed_lines(finding)
    kernel = str(report.groups[finding.row - 1].keys["kernel_name"])
    identity = hashlib.sha256(f"{finding.id} {kernel}".encode(errors="replace")).hexdigest()[:16]
    blame = f" {_lines.blame(finding, first, labels)}." if finding.lines_have else ""
    return {
        "ruleId": finding.id,
        "level": "warning" if finding.is_serious and not finding.is_minor else "note",
        "message": _text(message + blame),
        "locations": [
            _location(first) | {"logicalLocations": [{"fullyQualifiedName": kernel, "kind": "function"}]}
        ],
        "relatedLocations": [
            _location(own) | {"id": number, "message": _text(_lines.blame(finding, own, labels))}
            for number, own in enumerate(others, 1)
        ],
        "partialFingerprints": {"kernelFinding/v1": identity},
        "properties": dict(finding.numbers),
    }


def _location(line: FindingLine) -> dict[str, Any]:
    path = line.repository_path or line.file or ""
    if PurePosixPath(path).is_absolute():  # as in other tools' samples
        path = repository_path(Path(path), Path.cwd()) or path
    if PurePosixPath(path).is_absolute():
        artifact = {"uri": f"file://{quote(path)}"}
    else:
        artifact = {"uri": quote(path), "uriBaseId": "%SRCROOT%"}
    region = {"startLine": line.line} | ({} if line.text is None else {"snippet": {"text": line.text}})
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _text(text: str) -> dict[str, str]:
    """In a message, square brackets would make a link, and braces a placeholder."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": printable(text).translate(str.maketrans(escapes))}
