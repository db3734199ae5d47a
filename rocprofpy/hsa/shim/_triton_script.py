"""Notes the configuration of each autotuned kernel that Triton loads.

The probe runs this text inside the program, whose Python need not have rocprofpy: it may import only the
standard library. It leans on Triton's private names, so a kernel that it cannot read stays unlabelled.
"""

from __future__ import annotations

import functools
import gc
import hashlib
import json
import os
import sys
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

LABELS = "labels.jsonl"
_OPTIONS = ("num_warps", "num_stages")  # which every configuration has
_LONGEST_VALUE = 40


class _Labeller:
    def __init__(self, folder: bytes) -> None:
        self._path = Path(os.fsdecode(folder), LABELS)
        self._pid = os.getpid()
        self._tuners: weakref.WeakSet[Any] = weakref.WeakSet()
        self._loaded: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def install(self) -> None:
        kernel_class = sys.modules["triton.compiler.compiler"].CompiledKernel
        tuner_class = sys.modules["triton.runtime.autotuner"].Autotuner
        load, initialize = kernel_class._init_handles, tuner_class.__init__

        @functools.wraps(load)
        def labelled_load(kernel: Any) -> Any:
            if getattr(kernel, "module", None) is None:
                self._note(kernel, time.clock_gettime_ns(time.CLOCK_BOOTTIME))
            return load(kernel)

        @functools.wraps(initialize)
        def noted_initialize(tuner: Any, *arguments: Any, **keywords: Any) -> None:
            initialize(tuner, *arguments, **keywords)
            with suppress(Exception):
                self._tuners.add(tuner)
                for kernel, before_ns in list(self._loaded.items()):  # its function may have run by itself
                    if _wraps(tuner, getattr(kernel.src, "fn", kernel)):
                        self._note(kernel, before_ns)

        kernel_class._init_handles, tuner_class.__init__ = labelled_load, noted_initialize
        # What the program made before now. isinstance would wake its lazy objects.
        existing = [own for own in gc.get_objects() if issubclass(type(own), (kernel_class, tuner_class))]
        self._tuners.update(own for own in existing if isinstance(own, tuner_class))
        for own in existing:
            if isinstance(own, kernel_class):
                self._note(own, 0)

    def _note(self, kernel: Any, before_ns: int) -> None:
        with suppress(Exception):
            self._loaded[kernel] = before_ns
            if os.getpid() == self._pid and (configuration := self._configuration(kernel)):
                content_hash = hashlib.sha256(kernel.kernel).hexdigest()[:32]
                label = {"content_hash": content_hash, "before_ns": before_ns, "configuration": configuration}
                with self._path.open("a") as file:
                    file.write(json.dumps(label) + "\n")

    def _configuration(self, kernel: Any) -> dict[str, str]:
        """The values that the kernel was compiled with, of whatever its autotuner sets."""
        function = kernel.src.fn
        configs = [own for tuner in self._tuners if _wraps(tuner, function) for own in tuner.configs]
        names = [*(name for config in configs for name in config.kwargs), *_OPTIONS] if configs else []
        values = kernel.metadata._asdict()
        for key, value in kernel.src.constants.items():  # by name, position or path, as the release has it
            path = key if isinstance(key, tuple) else (key,)
            if len(path) == 1:
                values[path[0] if isinstance(path[0], str) else function.arg_names[path[0]]] = value
        return {name: _text_of(values[name]) for name in names if name in values}


def _wraps(wrapper: Any, function: Any) -> bool:
    while wrapper is not None and wrapper is not function:
        wrapper = getattr(wrapper, "fn", None)
    return wrapper is function


def _text_of(value: Any) -> str:
    value = getattr(value, "value", value)
    return str(getattr(value, "__name__", value))[:_LONGEST_VALUE]


if __name__ == "__probe__":
    _Labeller(globals()["FOLDER"]).install()
