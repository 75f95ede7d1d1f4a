"""Short texts for values, made without running any of the person's code in this process.

A type that is not known here may have a `repr` that is slow, fails or changes something. So that is called in a fork,
which can be killed.
"""

from __future__ import annotations

import collections
import contextlib
import itertools
import os
import select
import signal
import sys
import time
import types
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

MAX_TEXT = 200
# How long one `repr` may take, and all of them together, in seconds.
REPR_TIME = 0.5
TOTAL_TIME = 2.0
_MAX_ITEMS = 20
_MAX_DEPTH = 3
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", collections.deque: "[]", dict: "{}"}
_SIZED = (str, bytes, bytearray, range, *_BRACKETS)
# The modules whose values have a quick and harmless `str` and `repr`.
_PLAIN_MODULES = ("datetime", "decimal", "fractions", "uuid", "pathlib", "pandas._libs")
_PLAIN_PANDAS = ("Timestamp", "Timedelta", "Period", "Interval", "NaTType", "NAType")


def is_a(value: Any, module: str, *names: str) -> bool:
    """Like `isinstance` for a module's classes. It imports nothing, and does not ask the value for its `__class__`."""
    found = getattr(sys.modules.get(module), "__dict__", {})
    return any(issubclass(type(value), found[name]) for name in names if isinstance(found.get(name), type))


def class_attribute(kind: type, name: str) -> Any:
    """A class's `__name__`, `__mro__` and so on, whatever its metaclass does."""
    return vars(type)[name].__get__(kind)


def type_name(value: Any) -> str:
    return str(class_attribute(type(value), "__name__"))


def shortened(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"


def size_of(value: Any) -> str:
    """A length or a shape, or nothing."""
    for kind in _SIZED:
        if issubclass(type(value), kind):
            with contextlib.suppress(OverflowError):
                return str(kind.__len__(value))  # type: ignore[attr-defined]
    has_shape = (
        is_a(value, "numpy", "ndarray")
        or is_a(value, "pandas", "DataFrame", "Series", "Index")
        or is_a(value, "polars", "DataFrame", "Series")
        or is_a(value, "torch", "Tensor")
    )
    return "×".join(map(str, value.shape)) if has_shape else ""  # noqa: RUF001


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if value is None or kind is float or kind is bool or kind is complex or kind is range:
        return True
    module = str(class_attribute(kind, "__module__"))
    if module.startswith("pandas") and type_name(value) in _PLAIN_PANDAS:
        return True
    is_numpy_scalar = module == "numpy" and is_a(value, "numpy", "number", "bool_", "datetime64", "timedelta64")
    return is_numpy_scalar or any(module == plain or module.startswith(plain + ".") for plain in _PLAIN_MODULES)


class Previews:
    """Makes the texts of one answer."""

    def __init__(self) -> None:
        # The values whose own `repr` is wanted, and the results, by `id`.
        self._wanted: dict[int, Any] = {}
        self._reprs: dict[int, str] = {}

    def complete(self, render: Callable[[], Any]) -> Any:
        """Calls `render`, which uses this object. If that wanted any `repr`, gets those and calls it again."""
        rendered = render()
        if not self._wanted:
            return rendered
        self._reprs = _reprs_in_forks(list(self._wanted.values()))
        return render()

    def cell(self, value: Any) -> str:
        """As a table shows it: text has no quotes."""
        if issubclass(type(value), str):
            return shortened(str.__str__(value))
        return shortened(str(value)) if _is_plain(value) else self.of(value)

    def of(self, value: Any, depth: int = 0) -> str:
        return shortened(self._text(value, depth))

    def _listed(self, texts: Iterable[str], brackets: str) -> str:
        joined = ""
        for index, text in enumerate(itertools.islice(texts, _MAX_ITEMS + 1)):
            joined += (", " if index else "") + ("…" if index == _MAX_ITEMS else text)
            if len(joined) > MAX_TEXT:
                break
        return brackets[0] + joined + brackets[1]

    def _container(self, value: Any, kind: Any, depth: int) -> str:
        brackets = _BRACKETS[kind]
        if not kind.__len__(value):
            return repr(kind())
        if depth >= _MAX_DEPTH:
            return "…".join(brackets)
        if kind is dict:
            pairs = (f"{self.of(key, depth + 1)}: {self.of(item, depth + 1)}" for key, item in dict.items(value))
            return self._listed(pairs, brackets)
        return self._listed((self.of(item, depth + 1) for item in kind.__iter__(value)), brackets)

    def _text(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind is int:
            return repr(value) if value.bit_length() < 2000 else f"<int of {value.bit_length()} bits>"
        if kind is str or kind is bytes or kind is bytearray:
            return repr(value[:MAX_TEXT])
        if _is_plain(value):
            return str(value) if is_a(value, "numpy", "generic") else repr(value)
        for base in _BRACKETS:
            # A subclass keeps its own `repr`, unless that would be huge.
            if kind is base or (issubclass(kind, base) and base.__len__(value) > _MAX_ITEMS):  # type: ignore[attr-defined]
                return self._container(value, base, depth)
        if kind is types.FunctionType:
            code = value.__code__
            return f"{value.__name__}({', '.join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])})"
        if issubclass(kind, type):
            return f"class {class_attribute(value, '__name__')}"
        if kind is types.ModuleType:
            return f"module {vars(value).get('__name__')}"
        return self._data(value, depth) or self._own_repr(value)

    def _data(self, value: Any, depth: int) -> str | None:
        """The start of a data library's value."""
        if is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame"):
            return self._listed(map(self.cell, value.columns[: _MAX_ITEMS + 1]), "[]")
        if is_a(value, "torch", "Tensor"):
            # Reading the numbers would wait for the GPU, which a fork can't use.
            return f"{value.dtype} on {value.device}"
        if is_a(value, "numpy", "ndarray"):
            first = value.flat[: _MAX_ITEMS + 1]
        elif is_a(value, "pandas", "Series", "Index"):
            first = value.array[: _MAX_ITEMS + 1]
        elif is_a(value, "polars", "Series"):
            first = value.head(_MAX_ITEMS + 1)
        else:
            return None
        return "[…]" if depth >= _MAX_DEPTH else self._listed(map(self._item, first), "[]")

    def _item(self, value: Any) -> str:
        if is_a(value, "numpy", "str_", "bytes_", "void"):
            value = value.item()
        return self.cell(value) if _is_plain(value) else self.of(value, _MAX_DEPTH - 1)

    def _own_repr(self, value: Any) -> str:
        has_own = any("__repr__" in class_attribute(base, "__dict__") for base in mro_of(value)[:-1])
        if has_own and not self._reprs:
            self._wanted[id(value)] = value
        return self._reprs.get(id(value), f"<{type_name(value)}>")


def mro_of(value: Any) -> tuple[type, ...]:
    return tuple(class_attribute(type(value), "__mro__"))


def _reprs_in_forks(values: list[Any]) -> dict[int, str]:
    """After a `repr` that is too slow, a new fork goes on with the values of other types."""
    texts: dict[int, str] = {}
    deadline = time.monotonic() + TOTAL_TIME
    while values and time.monotonic() < deadline and hasattr(os, "fork"):
        try:
            got = _reprs_in_fork(values, deadline)
        except OSError:
            break
        texts.update(zip(map(id, values), got))
        values = values[len(got) :]
        if values:
            slow = type(values[0])
            texts[id(values[0])] = f"<{type_name(values[0])}: its repr took too long>"
            values = [value for value in values if type(value) is not slow]
    return texts


def _reprs_in_fork(values: list[Any], deadline: float) -> list[str]:
    """The texts of as many of the values as came in time."""
    reader, writer = os.pipe()
    process, received = None, b""
    try:
        try:
            with warnings.catch_warnings():
                # Python warns that a fork of a process with threads may hang. It is killed if it does.
                warnings.simplefilter("ignore")
                process = os.fork()
            if process == 0:
                _write_reprs(values, writer)
        finally:
            os.close(writer)
        # Not `select`, which fails for a descriptor past 1023.
        poll = select.poll()
        poll.register(reader, select.POLLIN)
        while received.count(b"\0") < len(values):
            left = max(0.0, min(REPR_TIME, deadline - time.monotonic()))
            more = os.read(reader, 1 << 16) if poll.poll(left * 1000) else b""
            if not more:
                break
            received += more
    finally:
        os.close(reader)
        if process:
            with contextlib.suppress(OSError):
                os.kill(process, signal.SIGKILL)
                os.waitpid(process, 0)
    return received.decode().split("\0")[:-1]


def _write_reprs(values: list[Any], pipe: int) -> None:
    """The whole life of a fork."""
    try:
        null = os.open(os.devnull, os.O_RDWR)
        for number in range(3):
            os.dup2(null, number)
        sys.stdout = sys.stderr = open(null, "w")  # noqa: SIM115
        for value in values:
            try:
                text = " ".join(repr(value)[: 8 * MAX_TEXT].replace("\0", "?").split())
            except BaseException as error:
                text = f"<{type_name(value)}: its repr raised {type_name(error)}>"
            os.write(pipe, shortened(text).encode("utf-8", "backslashreplace") + b"\0")
    finally:
        os._exit(0)
