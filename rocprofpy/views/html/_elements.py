"""Builds elements. Text only ever enters as text, so no name can become markup."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from rocprofpy.textfiles._printable import printable

Content = Element | str | None | Iterable["Content"]


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Element:
    """`tag("td.number", "3", data_value=3)` is `<td class="number" data-value="3">3</td>`."""
    name, *classes = name.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        if value is not None:
            text = f"{value:.6g}" if isinstance(value, float) else str(value)
            element.set(key.replace("_", "-"), printable(text))
    _append(element, content)
    return element


def card(title: str, *content: Content, key: str) -> Element:
    return tag("section.card", tag("h2", title), content, id=key)


def key_entry(colour: str, *content: Content) -> Element:
    """`colour` is a class that the style sheet gives one."""
    return tag("li", tag(f"span.swatch.{colour}"), content)


def _append(parent: Element, content: Content) -> None:
    if isinstance(content, Element):
        parent.append(content)
    elif isinstance(content, str):
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + printable(content)
        else:
            parent.text = (parent.text or "") + printable(content)
    elif content is not None:
        for item in content:
            _append(parent, item)
