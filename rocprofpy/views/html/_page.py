"""The html writer."""

import base64
import hashlib
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rocprofpy.analysis._findings import findings
from rocprofpy.analysis._groups import Group, ranked_groups
from rocprofpy.analysis._metric_properties import DURATION, traits_of
from rocprofpy.analysis._summary import summarize
from rocprofpy.analysis._wording import counted
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._profile import Profile
from rocprofpy.views import _figures
from rocprofpy.views._labels import fit, short_name
from rocprofpy.views.html._details import details
from rocprofpy.views.html._elements import Content, card, tag
from rocprofpy.views.html._roofline import roofline
from rocprofpy.views.html._table import kernel_table

_MOST_KERNELS = 500
_MOST_COUNTER_ROWS = 20_000
_CASES_SHOWN = 2
_VIRTUAL = (
    "This run was on the virtual GPU. Its counts of instructions and accesses are exact, those of caches and "
    "bank conflicts are modelled, and it gives no times."
)


class HtmlWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        style, script = (_asset(name) for name in ("style", "script"))
        digest = base64.b64encode(hashlib.sha256((script.text or "").encode()).digest()).decode()
        policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        command = fit(shlex.join(profile.command), 200)
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", http_equiv="Content-Security-Policy", content=policy),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("title", f"{command} - rocprofpy" if command else "rocprofpy report"),
            style,
        )
        page = tag("html", head, tag("body", _body(profile, command or "Kernels"), script), lang="en")
        with files.open("results.html") as file:
            file.write(b"<!DOCTYPE html>\n" + ElementTree.tostring(page, "utf-8", "html") + b"\n")


def _asset(name: str) -> Element:
    element = Element(name)
    element.text = Path(__file__).with_name("page.css" if name == "style" else "page.js").read_text("utf-8")
    return element


def _body(profile: Profile, title: str) -> Iterator[Content]:
    notices = [_VIRTUAL] * (profile.device == "virtual") + ["These results are partial."] * profile.partial
    banners = [tag("p.notice", notice) for notice in (*notices, *profile.warnings)]
    if not profile.dispatch_count:
        yield _header(title, "No kernels were dispatched."), banners
        return
    summary = summarize(profile, quantities=True, spreads=True)
    whole_ns = float(summary.column(summary.sums, DURATION).sum())
    has_times = profile.device == "hardware" and whole_ns > 0
    kernels, count = ranked_groups(summary, ["kernel_name"], _MOST_KERNELS, by_time=has_times)
    yield (
        _header(title, _figures.title(summary) + f", {_figures.duration(whole_ns)} in all" * has_times),
        banners,
    )

    counters = {name: own for name, own in traits_of(profile).items() if name != DURATION}
    listing = _MOST_COUNTER_ROWS // (len(counters) or 1)
    panels = (
        details(place, kernel, counters if place <= listing else {}, has_times)
        for place, kernel in enumerate(kernels, 1)
    )
    notes = ["Choose a heading to sort, and a row for its details. Counts are means per dispatch."]
    notes += ["* The costliest of several shapes."] * any(kernel.shape_count > 1 for kernel in kernels)
    notes += [f"These are the costliest {len(kernels):,} of {count:,}."] * (count > len(kernels))
    table = kernel_table(kernels, profile.counter_names, has_times)
    cards = (
        card("Findings", tag("div.findings", _findings(kernels)), key="findings"),
        card("Kernels", table, tag("p.note", " ".join(notes)), key="kernels"),
        card("Roofline", roofline(kernels, has_times), key="roofline"),
    )
    yield tag("main", tag("div", cards), tag("aside", tag("section.card", panels, id="details")))


def _header(title: str, subtitle: str) -> Element:
    return tag("header", tag("div", tag("h1", title), tag("p", subtitle)), tag("span", "rocprofpy"))


def _findings(kernels: Sequence[Group]) -> Content:
    places = {id(kernel): place for place, kernel in enumerate(kernels, 1)}

    def listed(cases: Sequence[tuple[Group, str]]) -> Iterator[Element]:
        for kernel, evidence in cases:
            link = tag("button.name", short_name(kernel.name, 36), data_kernel=places[id(kernel)])
            yield tag("p.case", link, f"{evidence}.")

    def more(cases: Sequence[tuple[Group, str]]) -> Element | None:
        return (
            tag("details", tag("summary", counted(len(cases), "more kernel")), listed(cases))
            if cases
            else None
        )

    found = [
        tag(
            "div.finding",
            tag("h3", kind.title),
            listed(cases[:_CASES_SHOWN]),
            more(cases[_CASES_SHOWN:]),
            tag("p.note", kind.advice),
        )
        for kind, cases in findings(kernels)
    ]
    return found or tag("p.empty", "Nothing stands out in what was collected.")
