"""rocprofv3's way with lists and switches, which click lacks, and options that arrive as one object."""

import functools
import inspect
import os
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import truth
from rocprofpy.commands._foreign_options import PID_OPTIONS, advice_for

OPEN_LIST = "rocprofpy.open_list"  # the option that a further word would belong to, in the context's meta

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_OPTION = re.compile(r"-\D")


class WordList(click.Option):
    """An option that takes every word up to the next option or `--`, as one string for each use."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        settings["multiple"] = True
        super().__init__(*arguments, **settings)


class Switch(click.Option):
    """A flag. Some of its `parts` may follow it, each for a narrower flag: `--a-trace b` is `--a-b-trace`."""

    def __init__(self, *arguments: Any, parts: Sequence[str] = (), **settings: Any) -> None:
        settings["is_flag"] = True
        super().__init__(*arguments, **settings)
        self.parts = (*parts, "all") if parts else ()

    def take_parts(self, word: str, rest: deque[str]) -> list[str]:
        named: list[str] = []
        while rest and set(words := rest[0].lower().split(",")) <= set(self.parts):
            named += words
            rest.popleft()
        is_followed = "--" in rest and rest[0].isalpha() and truth(rest[0]) is None
        if self.parts and is_followed and not shutil.which(rest[0]):
            raise RocprofpyError(f"{word} takes {', '.join(self.parts)}, not {rest[0]!r}.")
        return [word] if "all" in named else [word.replace("-trace", f"-{part}-trace") for part in named]


class _Command(click.Command):
    """A command that joins the words of each list, and takes the true or false after a switch."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: own for own in self.params if isinstance(own, click.Option) for name in own.opts}
        parsed: list[str] = []
        rest = deque(args)
        while rest and rest[0] != "--" and (self.allow_interspersed_args or rest[0].startswith("-")):
            word = rest.popleft()
            option = options.get(word)
            if isinstance(option, WordList):
                parsed += [word, " ".join(self._take_list(rest, args))]
                ctx.meta[OPEN_LIST] = None if rest else option
            elif option and not option.is_flag:
                parsed += [word, rest.popleft()] if rest else [word]
            elif not word.startswith("-"):
                parsed.append(word)
            elif isinstance(option, Switch) and (narrower := option.take_parts(word, rest)):
                parsed += narrower
            elif option:
                parsed += [word] if self._take_switch(rest, args) else []
            else:
                name = word.partition("=")[0]
                parsed += [word] if name in options or self._keeps_unknown(ctx, name, rest, args) else []
        return super().parse_args(ctx, [*parsed, *rest])

    def _take_list(self, rest: deque[str], args: Sequence[str]) -> list[str]:
        words: list[str] = []
        while rest and not _OPTION.match(rest[0]) and not (words and self._ends_list(rest[0], args)):
            words.append(rest.popleft())
        return words

    def _take_switch(self, rest: deque[str], args: Sequence[str]) -> bool:
        if rest and truth(rest[0]) is not None and not self._is_argument(rest, args):
            return bool(truth(rest.popleft()))
        return True

    def _ends_list(self, word: str, args: Sequence[str]) -> bool:
        return False

    def _is_argument(self, rest: deque[str], args: Sequence[str]) -> bool:
        """Whether the next word, which reads as true or false, is the command's own argument."""
        raise NotImplementedError

    def _keeps_unknown(self, ctx: click.Context, name: str, rest: deque[str], args: Sequence[str]) -> bool:
        """Whether an option that we lack is left for click to refuse."""
        return True


class Launcher(_Command):
    """A command whose options are followed by a program and that program's own arguments."""

    allow_interspersed_args = False

    def _is_argument(self, rest: deque[str], args: Sequence[str]) -> bool:
        """`true` and `yes` are programs too, so without a `--` only rocprof's two words are values."""
        return "--" not in rest and rest[0].lower() not in ("on", "off")

    def _keeps_unknown(self, ctx: click.Context, name: str, rest: deque[str], args: Sequence[str]) -> bool:
        advice = advice_for(name)
        if not advice or ctx.resilient_parsing:
            return True
        if self._take_switch(rest, args):
            raise RocprofpyError(f"{name} is not supported. {advice}")
        return False


class Attacher(Launcher):
    """A command whose one argument is a pid, which may follow a list, as in `--pmc SQ_WAVES 1234`."""

    allow_interspersed_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        self._lacks_pid = bool(args) and not args[0].isdigit() and set(PID_OPTIONS).isdisjoint(args)
        return super().parse_args(ctx, args)

    def _ends_list(self, word: str, args: Sequence[str]) -> bool:
        """The pid is the last number that is not an option's first value."""
        numbers = [own for before, own in pairwise(args) if own.isdigit() and not _OPTION.match(before)]
        return self._lacks_pid and [word] == numbers[-1:]

    def _is_argument(self, rest: deque[str], args: Sequence[str]) -> bool:
        return self._lacks_pid and len(rest) == 1 and rest[0].isdigit()


class Reader(_Command):
    """A command whose lists, as in `-f csv json`, run up to the next option or the next path that exists."""

    allow_interspersed_args = True

    def _ends_list(self, word: str, args: Sequence[str]) -> bool:
        """With the inputs in front, `-f csv json` means two formats even beside a folder called json."""
        return args[0].startswith("-") and os.path.exists(word)  # noqa: PTH110 - false for a name too long

    def _is_argument(self, rest: deque[str], args: Sequence[str]) -> bool:
        return os.path.exists(rest[0])  # noqa: PTH110


def combined(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def bundled(
    parameter: str, build: Callable[..., object], *options: Decorator, further: Iterable[str] = ()
) -> Decorator:
    """Options whose values go to `build`, by its parameters' names. The command gets what that returns.

    Bundles nest: one among the `options` gives `build` its own parameter. `further` names the values
    that `build` takes with `**`.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def call(**values: Any) -> Any:
            named = inspect.signature(build).parameters
            built = build(**{name: values.pop(name) for name in (*named, *further) if name in values})
            return command(**values, **{parameter: built})

        return combined(*options)(call)

    return decorate


def accepted(*names: str, is_flag: bool = False) -> Decorator:
    """Hidden options that change nothing, so that other tools' command lines run."""
    return combined(*(click.option(name, is_flag=is_flag, hidden=True, expose_value=False) for name in names))
