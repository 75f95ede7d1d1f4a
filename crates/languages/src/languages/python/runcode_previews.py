"""Short texts for values, made without running any of the person's code in this process.

A type that is not known here may have a `repr` that is slow, fails or changes something. So that is called in a fork,
which can be killed.
"""

from __future__ import annotations

import _warnings
import collections
import contextlib
import itertools
import os
import select
import signal
import sys
import time
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Iterator

MAX_TEXT = 200
# How long one `repr` may take, and all of them together, in seconds.
REPR_TIME = 0.5
TOTAL_TIME = 2.0
SEPARATORS = str.maketrans("\0\x1e\x1f", "???")
_MAX_DEPTH = 3
_SLOTS = (types.MemberDescriptorType, types.GetSetDescriptorType)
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


def shortened(text: str, most: int = MAX_TEXT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def record(*fields: Any) -> bytes:
    """One record for the engine."""
    text = "\x1f".join(str(field).translate(SEPARATORS) for field in fields)
    return text.encode("utf-8", "backslashreplace") + b"\x1e"


@contextlib.contextmanager
def no_warnings() -> Iterator[None]:
    """Importing `warnings` would change how later warnings look, and `catch_warnings` would let them repeat."""
    filters: Any = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    ignore = ("ignore", None, Warning, None, 0)
    filters.insert(0, ignore)
    try:
        yield
    finally:
        filters.remove(ignore)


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

    max_text, max_items = MAX_TEXT, 20
    # Whether a `repr` that fails gives the reason, or else the object's attributes.
    explains_failures = True

    def __init__(self) -> None:
        self.has_forked = False
        # The values whose own `repr` is wanted, and the results, by `id`.
        self._wanted: dict[int, Any] = {}
        self._reprs: dict[int, str] = {}

    def complete(self, render: Callable[[], Any], seconds: float = TOTAL_TIME) -> Any:
        """Calls `render`, which uses this object. If that wanted any `repr`, gets those and calls it again."""
        rendered = render()
        if not self._wanted or seconds <= 0:
            return rendered
        self.has_forked = True
        self._reprs = _reprs_in_forks(list(self._wanted.values()), seconds)
        return render()

    def cell(self, value: Any) -> str:
        """As a table shows it: text has no quotes."""
        if issubclass(type(value), str):
            return shortened(str.__str__(value), self.max_text)
        return shortened(str(value), self.max_text) if _is_plain(value) else self.of(value)

    def of(self, value: Any, depth: int = 0) -> str:
        return shortened(self._text(value, depth), self.max_text)

    def _listed(self, texts: Iterable[str], brackets: str) -> str:
        joined = ""
        for index, text in enumerate(itertools.islice(texts, self.max_items + 1)):
            joined += (", " if index else "") + ("…" if index == self.max_items else text)
            if len(joined) > self.max_text:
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
            return repr(value[: self.max_text])
        if _is_plain(value):
            return str(value) if is_a(value, "numpy", "generic") else repr(value)
        for base in _BRACKETS:
            # A subclass keeps its own `repr`, unless that would be huge.
            if kind is base or (issubclass(kind, base) and base.__len__(value) > self.max_items):  # type: ignore[attr-defined]
                return self._container(value, base, depth)
        if kind is types.FunctionType:
            code = value.__code__
            return f"{value.__name__}({', '.join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])})"
        if issubclass(kind, type):
            return f"class {class_attribute(value, '__name__')}"
        if kind is types.ModuleType:
            return f"module {vars(value).get('__name__')}"
        return self._data(value, depth) or self._own_repr(value, depth)

    def _data(self, value: Any, depth: int) -> str | None:
        """The start of a data library's value."""
        if is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame"):
            return self._listed(map(self.cell, value.columns[: self.max_items + 1]), "[]")
        if is_a(value, "torch", "Tensor"):
            # Reading the numbers would wait for the GPU, which a fork can't use.
            return f"{value.dtype} on {value.device}"
        if is_a(value, "numpy", "ndarray"):
            first = value.flat[: self.max_items + 1]
        elif is_a(value, "pandas", "Series", "Index"):
            first = value.array[: self.max_items + 1]
        elif is_a(value, "polars", "Series"):
            first = value.head(self.max_items + 1)
        else:
            return None
        return "[…]" if depth >= _MAX_DEPTH else self._listed(map(self._item, first), "[]")

    def _item(self, value: Any) -> str:
        if is_a(value, "numpy", "str_", "bytes_", "void"):
            value = value.item()
        return self.cell(value) if _is_plain(value) else self.of(value, _MAX_DEPTH - 1)

    def _own_repr(self, value: Any, depth: int) -> str:
        has_own = any("__repr__" in class_attribute(base, "__dict__") for base in mro_of(value)[:-1])
        if has_own and not self._reprs:
            self._wanted[id(value)] = value
        text = self._reprs.get(id(value), "")
        if text and (self.explains_failures or not text.startswith(f"<{type_name(value)}: its repr ")):
            return text
        attributes = attributes_of(value) if depth < _MAX_DEPTH else {}
        if not attributes:
            return f"<{type_name(value)}>"
        pairs = (f"{name}={self.of(item, depth + 1)}" for name, item in attributes.items())
        return type_name(value) + self._listed(pairs, "()")


def mro_of(value: Any) -> tuple[type, ...]:
    return tuple(class_attribute(type(value), "__mro__"))


def attributes_of(value: Any) -> dict[str, Any]:
    """What an object stores. No property is called."""
    found: dict[str, Any] = {}
    for base in mro_of(value):
        for name, slot in class_attribute(base, "__dict__").items():
            with contextlib.suppress(AttributeError):
                if name == "__dict__" and type(slot) in _SLOTS:
                    found.update(slot.__get__(value))
                elif type(slot) is types.MemberDescriptorType:
                    found[name] = slot.__get__(value)
    return {name: item for name, item in found.items() if type(name) is str and not name.startswith("__")}


def _reprs_in_forks(values: list[Any], seconds: float) -> dict[int, str]:
    """After a `repr` that is too slow, a new fork goes on with the values of other types."""
    texts: dict[int, str] = {}
    deadline = time.monotonic() + seconds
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
            # Python warns that a fork of a process with threads may hang. It is killed if it does.
            with no_warnings():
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
            os.write(pipe, shortened(text, 5 * MAX_TEXT).encode("utf-8", "backslashreplace") + b"\0")
    finally:
        os._exit(0)
