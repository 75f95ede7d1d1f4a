"""Reads pandas, polars and numpy values, and lists of records, as tables."""

from __future__ import annotations

import operator

from runcode_previews import Previews, class_attribute, is_a, mro_of, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Sequence

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# How many records at the start of a list decide whether it is a table, and give its columns.
_SAMPLE = 1000


def _number(text: str) -> int | float | None:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return None


def _is_number(value: Any) -> bool:
    is_real = type(value) is int or type(value) is float or is_a(value, "numpy", "integer", "floating")
    return is_real or is_a(value, "decimal", "Decimal")


class Table:
    """A row is known by its position. These methods work on any values, and a subclass may have quicker ones."""

    names: list[Any]
    types: list[str]
    length: int

    def values(self, column: int, rows: Sequence[int]) -> list[Any]:
        raise NotImplementedError

    def labels(self, rows: Sequence[int]) -> list[Any]:
        return list(rows)

    def discover(self, rows: Sequence[int]) -> None:
        """Adds the columns that only these rows have."""

    def matches(self, column: int, comparison: str, operand: str) -> Any:
        """For each row, whether it passes. The comparison `~` looks for text, in any letter case."""
        cell, number, wanted = Previews().cell, _number(operand), operand.lower()

        def passes(value: Any) -> bool:
            if comparison == "~":
                return wanted in (value if type(value) is str else cell(value)).lower()
            if number is not None and _is_number(value):
                return bool(COMPARISONS[comparison](value, number))
            is_missing = value is None or value is ABSENT
            return comparison == "!=" if is_missing else bool(COMPARISONS[comparison](cell(value), operand))

        return list(map(passes, self.values(column, range(self.length))))

    def passing(self, columns: Sequence[int], comparison: str, operand: str) -> Sequence[int]:
        """The rows in which one of the columns matches."""
        masks = [self.matches(column, comparison, operand) for column in columns]
        return [row for row, flags in enumerate(zip(*masks)) if any(flags)]

    def sorted(self, rows: Sequence[int], column: int, descending: bool) -> Sequence[int]:
        """Numbers come before text, and what is missing comes last in either direction."""
        cell = Previews().cell
        present, missing = [], []
        for row, value in zip(rows, self.values(column, rows)):
            if value is None or value is ABSENT or (_is_number(value) and value != value):
                missing.append(row)
            else:
                present.append(((0, value) if _is_number(value) else (1, cell(value)), row))
        present.sort(key=operator.itemgetter(0), reverse=descending)
        return [row for _, row in present] + missing


class _Absent(str):
    """The value of a column that a record lacks."""


ABSENT = _Absent()


def _fields(record: Any) -> dict[Any, Any] | None:
    """A record's values by column, or None if it is no record."""
    kind = type(record)
    if issubclass(kind, dict):
        return record if kind is dict else dict(dict.items(record))
    if is_a(record, "sqlite3", "Row"):
        return dict(zip(record.keys(), record))
    declared = {}
    for base in reversed(mro_of(record)[:-1] if kind is not tuple and kind is not list else ()):
        declared.update(class_attribute(base, "__dict__"))
    for sequence in (tuple, list):
        if issubclass(kind, sequence):
            names = declared.get("_fields")
            items = sequence.__iter__(record)
            return dict(zip(names, items) if type(names) is tuple else enumerate(items))
    if "__dataclass_fields__" in declared:
        return {name: _stored(record, name, declared) for name in declared["__dataclass_fields__"]}
    return None


def _stored(record: Any, name: str, declared: dict[str, Any]) -> Any:
    """A dataclass's field, unless reading it would call a property."""
    if type_name(declared.get(name)) == "property":
        return ABSENT
    try:
        return object.__getattribute__(record, name)
    except AttributeError:
        return ABSENT


class _Records(Table):
    def __init__(self, records: Sequence[Any]) -> None:
        self.records, self.length = records, len(records)
        self.names, self.types = [], []
        self.discover(range(min(self.length, _SAMPLE)))

    def _record(self, row: int) -> dict[Any, Any]:
        found = _fields(self.records[row])
        return {"value": self.records[row]} if found is None else found

    def discover(self, rows: Sequence[int]) -> None:
        known = set(self.names)
        for row in rows:
            for name, value in self._record(row).items():
                if name not in known:
                    known.add(name)
                    self.names.append(name)
                    self.types.append(type_name(value))

    def values(self, column: int, rows: Sequence[int]) -> list[Any]:
        name = self.names[column]
        return [self._record(row).get(name, ABSENT) for row in rows]


class _Numpy(Table):
    def __init__(self, array: Any) -> None:
        self.length, fields = len(array), array.dtype.names
        if fields:
            self.names, self.columns = list(fields), [array[name] for name in fields]
            self.types = [str(column.dtype) for column in self.columns]
        else:
            self.columns = array.reshape(1, -1) if array.ndim == 1 else array.T
            self.names = list(range(len(self.columns)))
            self.types = [str(array.dtype)] * len(self.columns)

    def values(self, column: int, rows: Sequence[int]) -> list[Any]:
        return list(self.columns[column][list(rows)])

    def sorted(self, rows: Sequence[int], column: int, descending: bool) -> Sequence[int]:
        import numpy

        if self.columns[column].dtype.kind not in "biuf" or self.columns[column].ndim > 1:
            return super().sorted(rows, column, descending)
        positions = numpy.arange(len(rows)) if isinstance(rows, range) else numpy.asarray(rows, dtype=int)
        values = self.columns[column][positions]
        if descending:
            values = -values if values.dtype.kind == "f" else ~values
        return positions[values.argsort(kind="stable")]  # type: ignore[no-any-return]


class _Pandas(Table):
    def __init__(self, value: Any) -> None:
        self.frame = value if is_a(value, "pandas", "DataFrame") else value.to_frame()
        if is_a(value, "pandas", "Index"):
            self.frame = self.frame.reset_index(drop=True)
        index = self.frame.index
        # The levels of an index that has names hold data, as after `groupby`, so they are columns.
        self.levels = index.nlevels if any(name is not None for name in index.names) else 0
        self.names = [*index.names[: self.levels], *self.frame.columns]
        level_types = [index.get_level_values(level).dtype for level in range(self.levels)]
        self.types = list(map(str, [*level_types, *self.frame.dtypes]))
        self.length = len(self.frame)

    def _column(self, column: int) -> Any:
        if column < self.levels:
            return self.frame.index.get_level_values(column).to_series()
        return self.frame.iloc[:, column - self.levels]

    def values(self, column: int, rows: Sequence[int]) -> list[Any]:
        return list(self._column(column).array[list(rows)])

    def labels(self, rows: Sequence[int]) -> list[Any]:
        return list(rows) if self.levels else list(self.frame.index[list(rows)])

    def matches(self, column: int, comparison: str, operand: str) -> Any:
        import numpy

        values, number = self._column(column), _number(operand)
        if comparison != "~" and number is not None and values.dtype.kind in "iuf":
            found = COMPARISONS[comparison](values, number)
        elif values.dtype == object:
            return numpy.array(super().matches(column, comparison, operand), dtype=bool)
        elif comparison == "~":
            found = values.astype(str).str.contains(operand, case=False, regex=False)
        else:
            found = COMPARISONS[comparison](values.astype(str), operand)
        return found.to_numpy(dtype=bool, na_value=False)

    def passing(self, columns: Sequence[int], comparison: str, operand: str) -> Sequence[int]:
        import numpy

        masks = [self.matches(column, comparison, operand) for column in columns]
        return numpy.flatnonzero(numpy.any(masks, axis=0))  # type: ignore[return-value]

    def sorted(self, rows: Sequence[int], column: int, descending: bool) -> Sequence[int]:
        values = self._column(column).reset_index(drop=True)
        if values.dtype == object:
            return super().sorted(rows, column, descending)
        chosen = values if isinstance(rows, range) else values.iloc[rows]
        return chosen.sort_values(ascending=not descending, kind="stable").index.to_numpy()  # type: ignore[no-any-return]


class _Polars(Table):
    def __init__(self, value: Any) -> None:
        self.frame = value if is_a(value, "polars", "DataFrame") else value.to_frame()
        self.names, self.types, self.length = self.frame.columns, list(map(str, self.frame.dtypes)), self.frame.height

    def values(self, column: int, rows: Sequence[int]) -> list[Any]:
        return list(self.frame.to_series(column).gather(list(rows)).to_list()) if len(rows) else []

    def _is_simple(self, column: int) -> bool:
        """Whether polars can turn it into text, and sort it."""
        return not self.types[column].startswith(("List", "Array", "Struct", "Object", "Binary", "Duration"))

    def matches(self, column: int, comparison: str, operand: str) -> Any:
        import polars

        values, number = self.frame.to_series(column), _number(operand)
        if not self._is_simple(column):
            return polars.Series(super().matches(column, comparison, operand), dtype=polars.Boolean)
        if comparison == "~":
            found = values.cast(str).str.to_lowercase().str.contains(operand.lower(), literal=True)
        elif number is not None and values.dtype.is_numeric():
            found = COMPARISONS[comparison](values, number)
        else:
            found = COMPARISONS[comparison](values.cast(str), operand)
        return found.fill_null(comparison == "!=")

    def passing(self, columns: Sequence[int], comparison: str, operand: str) -> Sequence[int]:
        import functools

        masks = [self.matches(column, comparison, operand) for column in columns]
        return functools.reduce(operator.or_, masks).arg_true() if masks else []  # type: ignore[no-any-return]

    def sorted(self, rows: Sequence[int], column: int, descending: bool) -> Sequence[int]:
        if not self._is_simple(column) or not len(rows):
            return super().sorted(rows, column, descending)
        values = self.frame.to_series(column)
        if isinstance(rows, range):
            return values.arg_sort(descending=descending, nulls_last=True)  # type: ignore[no-any-return]
        order = values.gather(rows).arg_sort(descending=descending, nulls_last=True)
        return rows.gather(order)  # type: ignore[attr-defined, no-any-return]


def kind_of_table(value: Any) -> Callable[[Any], Table] | None:
    """What reads the value as a table, if it is one."""
    if is_a(value, "pandas", "DataFrame", "Series", "Index"):
        return _Pandas
    if is_a(value, "polars", "DataFrame", "Series"):
        return _Polars
    if is_a(value, "numpy", "ndarray"):
        return _Numpy if value.ndim == 1 or (value.ndim == 2 and not value.dtype.names) else None
    is_list = (type(value) is list or type(value) is tuple) and len(value) > 0
    return _Records if is_list and all(_fields(record) is not None for record in value[:20]) else None
