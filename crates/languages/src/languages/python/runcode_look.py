"""Answers a query about a session's variables. src/look.rs describes the query and the answer."""

from __future__ import annotations

import collections
import inspect
import itertools
import sys
import types

from runcode_previews import SEPARATORS, Previews, attributes_of, class_attribute, is_a, mro_of, size_of, type_name
from runcode_tables import Table, kind_of_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Sequence

_MAX_DOC = 2000
_SEQUENCES = (list, tuple, collections.deque, set, frozenset)

# The value of each caller's last expression.
kept: dict[str, Any] = {}
# The rows that were last sorted or filtered, by the query's token.
_orders: dict[str, Sequence[int]] = {}


class _Refusal(Exception):
    """The query names something that is not there."""


class _Variables:
    """Stands for the session itself, whose parts are its variables."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        hidden = shell.user_ns_hidden if shell else {}
        names = sorted(name for name in list(namespace) if type(name) is str)
        self.all = {
            name: namespace[name] for name in names if name not in hidden or hidden[name] is not namespace[name]
        }


def _parts(value: Any) -> tuple[int, Iterable[tuple[Any, Any]]]:
    """How many parts a value has, and each with its key."""
    kind = type(value)
    if kind is _Variables:
        items = value.all.items()
        shown = [
            (name, item) for name, item in items if name[:1] != "_" and not issubclass(type(item), types.ModuleType)
        ]
        return len(shown), shown
    if issubclass(kind, dict):
        return dict.__len__(value), dict.items(value)
    for base in _SEQUENCES:
        if issubclass(kind, base):
            fields = inspect.getattr_static(value, "_fields", None)
            keys = fields if type(fields) is tuple else itertools.count()
            return base.__len__(value), zip(keys, base.__iter__(value))
    if is_a(value, "pandas", "DataFrame"):
        return value.shape[1], value.items()
    if is_a(value, "polars", "DataFrame"):
        return value.width, zip(value.columns, value.get_columns())
    if is_a(value, "numpy", "ndarray") or is_a(value, "pandas", "Series", "Index") or is_a(value, "polars", "Series"):
        return (len(value), enumerate(value)) if value.shape else (0, ())
    attributes = attributes_of(value)
    return len(attributes), attributes.items()


def _key_name(name: Any) -> str:
    return Previews().cell(name).translate(SEPARATORS)


class key:  # noqa: N801
    """Stands for a part that must be written in brackets."""


def _members(value: Any) -> dict[str, Any]:
    """What can follow the value and a dot, with a frame's columns first. A property stands for itself."""
    if type(value) is _Variables:
        return dict(value.all)
    found: dict[str, Any] = {}
    if is_a(value, "pandas", "DataFrame"):
        found.update(pair for pair in itertools.islice(value.items(), 1000) if type(pair[0]) is str)
    elif is_a(value, "polars", "DataFrame"):
        found.update(dict.fromkeys(value.columns[:1000], key()))
    is_class = issubclass(type(value), type)
    bases = class_attribute(value, "__mro__") if is_class else mro_of(value)
    for members in (attributes_of(value), *(class_attribute(base, "__dict__") for base in bases)):
        for name in sorted(name for name in members if type(name) is str and name[:1] != "_"):
            found.setdefault(name, members[name])
    return found


def _part(value: Any, name: str) -> Any:
    if type(value) is not _Variables:
        for own, item in _parts(value)[1]:
            if (own if type(own) is str and own == name else _key_name(own)) == name:
                return item
    members = _members(value)
    if name not in members:
        raise _Refusal(f"there is no `{name}`")
    return members[name]


def _shape(value: Any) -> str:
    if kind_of_table(value):
        return "table"
    is_opaque = issubclass(type(value), (type, types.FunctionType, int, float, str, range))
    return "parts" if not is_opaque and _parts(value)[0] else ""


def _doc(value: Any) -> str:
    """The docstring of a function, a class, a module or a property."""
    has_own = (type, property, types.FunctionType, types.ModuleType, types.BuiltinFunctionType, type(str.join))
    if not issubclass(type(value), has_own):
        return ""
    doc = class_attribute(value, "__doc__") if issubclass(type(value), type) else value.__doc__
    return inspect.cleandoc(doc)[:_MAX_DOC] if type(doc) is str else ""


def _column(table: Table, name: str) -> int:
    names = list(map(_key_name, table.names))
    if name not in names:
        raise _Refusal(f"there is no column `{name}`")
    return names.index(name)


def _order(table: Table, query: list[str]) -> Sequence[int]:
    sort, descending, column, comparison, operand, token = query[6:12]
    rows: Sequence[int] = range(table.length)
    if (sort or comparison) and token + str(table.length) in _orders:
        return _orders[token + str(table.length)]
    if comparison:
        rows = table.passing([_column(table, column)] if column else range(len(table.names)), comparison, operand)
    if sort:
        rows = table.sorted(rows, _column(table, sort), bool(descending))
    _orders.clear()
    _orders[token + str(table.length)] = rows
    return rows


def _page(table: Table, query: list[str], previews: Previews) -> tuple[int, Callable[[], list[Any]]]:
    """How many rows pass, and what makes the records of the page."""
    offset, limit, first_column, max_columns = map(int, query[2:6])
    order = _order(table, query)
    rows = list(map(int, order[offset : offset + limit]))
    table.discover(rows)
    shown = range(len(table.names))[first_column : first_column + max_columns]
    columns = [table.labels(rows), *(table.values(column, rows) for column in shown)]
    head = [[_key_name(table.names[column]) for column in shown], [table.types[column] for column in shown]]
    return len(order), lambda: head + [list(map(previews.cell, row)) for row in zip(*columns)]


def _records(namespace: dict[str, Any], query: list[str]) -> list[Any]:
    mode, slot, offset, limit = query[0], query[1], int(query[2]), int(query[3])
    value = kept[slot] if slot else _Variables(namespace)
    for name in query[12:]:
        value = _part(value, name)
    previews = Previews()

    def described(item: Any) -> list[str]:
        return [type_name(item), size_of(item), previews.of(item)]

    reader = kind_of_table(value) if mode == "auto" else None
    if reader:
        table = reader(value)
        total, body = _page(table, query, previews)
        head = ["table", total, len(table.names)]
    elif mode == "members":
        members = list(_members(value).items())
        head = ["parts", len(members), 0]

        def body() -> list[Any]:
            return [[name, type_name(item), "", "", ""] for name, item in members[offset : offset + limit]]
    else:
        total, everything = _parts(value)
        parts = list(itertools.islice(everything, offset, offset + limit))
        head = ["parts", total, 0]

        def body() -> list[Any]:
            return [[_key_name(name), *described(item), _shape(item)] for name, item in parts]

    is_described = type(value) is not _Variables and mode != "members"
    return list(previews.complete(lambda: [[*head, *(described(value) if is_described else ""), _doc(value)], *body()]))


def answer(namespace: dict[str, Any], query: str) -> str:
    try:
        records = _records(namespace, query.split("\x1f"))
    except _Refusal as refusal:
        records = [["error", refusal]]
    except Exception as error:
        records = [["error", f"it can't be shown: {type_name(error)}: {error}"]]
    return "".join("\x1f".join(str(field).translate(SEPARATORS) for field in record) + "\x1e" for record in records)
