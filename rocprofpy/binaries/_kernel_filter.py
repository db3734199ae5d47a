"""Chooses kernels by name, while collecting and in stored results alike."""

import re
from collections.abc import Sequence

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import compile_pattern
from rocprofpy.binaries._names import base_name
from rocprofpy.binaries._short_names import is_shown_as, looks_like_a_name, short_forms

# Without one of these, a pattern that matches a shortened name matches the whole one too.
_TELLS_FORMS_APART = re.compile(r"[$^<>,#]|\.\.\.")
_NEGATES = re.compile(r"\(\?<?!|\[\^")


class KernelFilter:
    """Regular expressions for names to include and exclude, and rocprof's `parts` of names.

    Any name that a table shows also works as it stands: whole, shortened, truncated or mangled. With
    `mangled`, tables show symbols, and so the expressions are sought in those too.
    """

    def __init__(
        self,
        include: str | None = None,
        exclude: str | None = None,
        parts: Sequence[str] = (),
        *,
        mangled: bool = False,
    ) -> None:
        self._include = _Pattern(include, mangled) if include else None
        self._exclude = _Pattern(exclude, mangled) if exclude else None
        self._parts = parts

    def __bool__(self) -> bool:
        """Whether it can leave anything out."""
        return bool(self._include or self._exclude or self._parts)

    def selects(self, name: str, symbol: str | None = None) -> bool:
        return (
            (not self._parts or self._has_a_part(name, symbol))
            and (not self._include or self._include.matches(name, symbol))
            and not (self._exclude and self._exclude.matches(name, symbol))
        )

    def _has_a_part(self, name: str, symbol: str | None) -> bool:
        # rocprof's users also paste mangled names, and names from its output, which end in .kd.
        spellings = (f"{name} [clone .kd]", symbol or "")
        return any(
            any(part in spelling for spelling in spellings) or ("<" in part and is_shown_as(part, name))
            for part in self._parts
        )


class _Pattern:
    def __init__(self, text: str, mangled: bool) -> None:
        self._text = text.removeprefix("^").removesuffix("$")
        try:
            self._expression = compile_pattern("The kernel filter", text)
        except RocprofpyError:
            if not looks_like_a_name(self._text):  # as `fill(float**)` does
                raise
            self._expression = re.compile(re.escape(self._text))
        self._in_symbols = mangled or self._text.startswith("_Z")
        self._in_short_forms = bool(_TELLS_FORMS_APART.search(text))
        # What a pattern rules out, such as a namespace, may be just what a shortened name has dropped.
        self._negates = bool(_NEGATES.search(text))

    def matches(self, name: str, symbol: str | None) -> bool:
        search = self._expression.search
        if search(name) or self._text == name:
            return True
        if self._negates:
            return False
        if symbol and self._in_symbols and (search(symbol) or search(symbol.removesuffix(".kd"))):
            return True
        if symbol and self._in_symbols and is_shown_as(self._text, symbol):
            return True
        return self._in_short_forms and (
            any(map(search, (base_name(name), *short_forms(name)))) or is_shown_as(self._text, name)
        )
