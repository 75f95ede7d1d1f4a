"""Counts the probes of runcode_instrument.py, and records their first values. src/trace/mod.rs describes the file."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import builtins
import contextlib
import itertools
import os
import sys
import time

from runcode_instrument import TRACER, Instrumenter
from runcode_previews import Previews, attributes_of, no_warnings, record, size_of, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

MAX_VALUES = 5
MAX_FILE_BYTES = 4 << 20
# A statement that has begun this often without ending, as in a deep recursion, is only counted from then on.
_MAX_WAITING = 200
# How long all forks for a `repr` may take together, in seconds.
_REPR_TIME = 0.6
_PLAIN_KEYS = (str, int, float, bool, bytes)
_ALWAYS = itertools.repeat(None)
_PRINT = builtins.print
# The code may replace these, as a mock does.
_open, _write, _close, _fstat, _clock = os.open, os.write, os.close, os.fstat, time.monotonic


class _LongPreviews(Previews):
    max_text, max_items, explains_failures = 1000, 100, False


class _Probe:
    def __init__(self, index: int, has_values: bool) -> None:
        self.index, self.wanted = index, MAX_VALUES if has_values else 0
        # It has run `count` times, and as often again as `counter` has been taken from since it had `length` items.
        self.count, self.length, self.counter = 0, 0, itertools.repeat(None, 0)


class _Copying:
    """A file that remembers the start of what is written to it."""

    def __init__(self, file: Any) -> None:
        self.file, self.text = file, ""

    def write(self, text: str) -> Any:
        self.text += str.__getitem__(text, slice(max(0, _LongPreviews.max_text - len(self.text))))
        return self.file.write(text)

    def flush(self) -> Any:
        return self.file.flush()


class Tracer:
    """There is one for a process. The probes of its earlier runs stay in their functions, and do nothing."""

    def __init__(self) -> None:
        # A module's attributes are the quickest to read.
        self.handle = type(sys)(TRACER)
        for name in ("hit", "names", "value", "stored", "printer"):
            setattr(self.handle, name, getattr(self, name))
        self.probes: dict[int, _Probe] = {}
        self.numbers_used = 0
        self.path, self.repr_time, self.is_previewing = "", 0.0, False

    def compile(self, tree: Any, compile_tree: Callable[[Any], CodeType], path: str) -> CodeType | None:
        """Begins a run. It gives no code if the tree is too deep for probes."""
        instrumenter = Instrumenter(self.numbers_used)
        try:
            tree.body = instrumenter.block(tree.body, True)
            # Compiling the plain tree has given its warnings already.
            with no_warnings():
                code = compile_tree(tree)
        except (SyntaxError, RecursionError):
            return None
        for index, (_, _, has_values) in enumerate(instrumenter.probes):
            self.probes[self.numbers_used + index] = _Probe(index, has_values)
            setattr(self.handle, f"p{self.numbers_used + index}", ())
        self.numbers_used += len(instrumenter.probes)
        self.path, self.repr_time, self.process = path, _REPR_TIME, os.getpid()
        setattr(builtins, TRACER, self.handle)
        self._append("probes", " ".join(f"{first}:{last}" for first, last, _ in instrumenter.probes))
        return code

    def finish(self) -> None:
        probes, self.probes = self.probes, {}
        for number in probes:
            setattr(self.handle, f"p{number}", _ALWAYS)
        if self.path and os.getpid() == self.process:
            counts = (probe.count + probe.length - probe.counter.__length_hint__() for probe in probes.values())
            self._append("end", " ".join(map(str, counts)))
        self.path = ""

    def _append(self, *fields: Any) -> None:
        """The file is not kept open, as the code may close or reuse any descriptor."""
        with contextlib.suppress(OSError):
            file = _open(self.path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
            try:
                if fields[0] == "end" or _fstat(file).st_size < MAX_FILE_BYTES:
                    _write(file, record(*fields))
            finally:
                _close(file)

    def hit(self, number: int) -> None:
        """Called when a probe's counter has run out. Each new one is longer, so that this becomes rare."""
        probe = self.probes.get(number)
        if probe is None or self.is_previewing:
            return
        probe.count, probe.length = probe.count + probe.length + 1, 0
        is_done = not probe.wanted or probe.count >= _MAX_WAITING
        if is_done:
            probe.length = max(probe.count, 15)
            probe.counter = itertools.repeat(None, probe.length)
            setattr(self.handle, f"p{number}", probe.counter)
        if is_done or probe.count == 1:
            try:  # noqa: SIM105
                self._append("count", probe.index, probe.count)
            except RecursionError:
                pass

    def _note(self, number: int, render: Callable[[Callable[[Any], str]], str | None]) -> None:
        """`render` makes a text with the function that previews a value."""
        probe = self.probes.get(number)
        if probe is None or not probe.wanted or self.is_previewing:
            return
        probe.wanted -= 1
        previews, started = _LongPreviews(), _clock()

        def show(value: Any) -> str:
            is_data = type(value).__module__ != "builtins" and "×" in size_of(value)  # noqa: RUF001
            return (f"{type_name(value)} {size_of(value)} " if is_data else "") + previews.of(value)

        # With other threads a fork could hang, and a handler would see its end.
        may_fork = hasattr(os, "fork") and not _thread._count() and not callable(_signal.getsignal(_signal.SIGCHLD))
        try:
            # In a fork, the probes inside a `__repr__` must do nothing.
            self.is_previewing = may_fork
            text = previews.complete(lambda: render(show), self.repr_time if may_fork else 0)
            if text is not None:
                self._append("value", probe.index, text)
        except Exception:
            pass
        finally:
            self.is_previewing = False
            self.repr_time -= _clock() - started if previews.has_forked else 0

    def names(self, number: int, labels: tuple[str, ...], *values: Any) -> None:
        def render(show: Callable[[Any], str]) -> str:
            return " ".join(f"{label}={show(value)}" for label, value in zip(labels, values)) or show(values[0])

        self._note(number, render)

    def value(self, number: int, value: Any, shows_none: bool) -> Any:
        self._note(number, lambda show: show(value) if shows_none or value is not None else None)
        return value

    def stored(self, number: int, root: Any, *steps: Any) -> None:
        """Notes the end of a chain of attributes and items, if it can be read without running any code."""

        def render(show: Callable[[Any], str]) -> str | None:
            value = root
            for kind, key in zip(steps[::2], steps[1::2]):
                owner = attributes_of(value) if kind == "." else value
                if type(key) not in _PLAIN_KEYS:
                    return None
                if issubclass(type(owner), dict) and dict.__contains__(owner, key):
                    value = dict.get(owner, key)
                elif type(owner) is list:
                    value = owner[key]
                else:
                    return None
            return show(value)

        self._note(number, render)

    def printer(self, number: int, function: Any) -> Any:
        """A `print` that also notes what it prints."""

        def print_and_note(*values: Any, file: Any = None, **options: Any) -> None:
            if file is None and sys.stdout is None:
                return
            copying = _Copying(sys.stdout if file is None else file)
            _PRINT(*values, file=copying, **options)
            self._note(number, lambda _: copying.text[:-1] if copying.text.endswith("\n") else copying.text)

        return print_and_note if function is _PRINT else function


tracer = Tracer()
