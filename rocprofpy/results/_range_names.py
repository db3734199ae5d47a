"""The names of ranges, and patterns for their paths: the same while collecting and in stored results."""

import re
from collections.abc import Callable, Sequence

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import compile_pattern
from rocprofpy.binaries._short_names import is_shown_as, looks_like_a_name

RANGE_SEPARATOR = " > "
# PyTorch numbers each call of an operator, as in "aten::addmm, seq = 3, op_id = 4, sizes = [[2]]".
_OPERATOR_NUMBERS = re.compile(r", (?:stashed )?(?:seq|op_id) = -?\d.*", re.DOTALL)


def range_name(message: str) -> str:
    return _OPERATOR_NUMBERS.sub("", message)


def path_test(pattern: str) -> Callable[[str], bool]:
    """A test of paths by a regular expression, or by text from a table, which is often a poor one."""
    try:
        expression = compile_pattern("--range", pattern)
    except RocprofpyError:
        if not looks_like_a_name(pattern):
            raise
        expression = re.compile(re.escape(pattern))
    return lambda path: bool(expression.search(path)) or pattern in path or is_shown_as(pattern, path)


def messages_test(pattern: str) -> Callable[[Sequence[str]], bool]:
    """The same test, of the messages of a launch's ranges."""
    matches = path_test(pattern)
    return lambda messages: matches(RANGE_SEPARATOR.join(map(range_name, messages)))
