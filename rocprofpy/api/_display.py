"""Views as a prompt or a notebook shows them."""

import html
from collections.abc import Iterable

import click

_PAGE_HEIGHT = 760  # pixels


def plain_text(lines: Iterable[str]) -> str:
    return click.unstyle("\n".join(lines))


def framed(page: str) -> str:
    """A whole page as a piece of another, which its styles and script cannot reach."""
    style = f"width: 100%; height: {_PAGE_HEIGHT}px; border: 0; resize: vertical"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
