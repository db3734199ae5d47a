"""The html writer."""

import base64
import hashlib
import shlex
from pathlib import Path

import jinja2

from rocprofpy.analysis._report import Report
from rocprofpy.analysis._reporting import build_report
from rocprofpy.analysis._wording import counted, number
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._profile import Profile
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _formatting, _lines, _timeline, _verdicts
from rocprofpy.views._labels import fit
from rocprofpy.views.html._roofline import roofline_chart
from rocprofpy.views.html._source import source_documents
from rocprofpy.views.html._table import kernel_table

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_KERNELS = 500
_MOST_COUNTER_ROWS = 20_000


class HtmlWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        page = profile_page(profile)
        with files.open("results.html") as file:
            file.write(page.encode())


def profile_page(profile: Profile) -> str:
    return report_page(build_report(profile, most_rows=_MOST_KERNELS, with_source=True))


def report_page(report: Report) -> str:
    sources = source_documents(report)
    parts = ("page", "source") if sources or any(own.lines for own in report.findings) else ("page",)
    style, script = (
        "".join((_TEMPLATES / f"{part}.{kind}").read_text("utf-8") for part in parts)
        for kind in ("css", "js")
    )
    return (
        environment()
        .get_template("page.html")
        .render(
            report=report,
            command=fit(shlex.join(report.command), 200),
            style=style,
            script=script,
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            names=_formatting.row_names(report, 100),
            brief_names=_formatting.row_names(report, 36),
            sources=sources,
            files=_lines.files_in(report),
            columns=kernel_table(report),
            chart=roofline_chart(report),
            rows_with_counters=_MOST_COUNTER_ROWS // (len(report.counter_names) or 1),
        )
    )


def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.globals["text"] = _formatting
    made.globals["lines"] = _lines
    made.globals["timeline_text"] = _timeline
    made.globals["verdicts"] = _verdicts
    made.filters |= {"number": number, "counted": counted, "fit": fit}
    return made


def _shown(value: object) -> object:
    """A value on its way into the page, before it is escaped. Markup is a subclass of str, and passes."""
    if isinstance(value, float):
        return f"{value:.6g}"
    return printable(value) if type(value) is str else value
