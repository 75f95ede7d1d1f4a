"""Adds probes to a syntax tree. Every node keeps its position, so tracebacks stay as they are.

A statement `x = f()` becomes this, where `T` is the object that runcode_tracer.py puts among the builtins:

    if None in T.p7:
        x = f()
    else:
        T.hit(7); x = f(); T.names(7, ("x",), x)

`T.p7` is an `itertools.repeat`, so that one quick test both counts the statement and says whether it is wanted.
"""

from __future__ import annotations

import _ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

TRACER = "_runcode_tracer"
# As in runcode_fragment.py.
_VALUE, _BODY = "__runcode_value__", "<module>"
# A function may be sent to a process that has no tracer. There this makes every probe take its quick branch.
_STAND_IN = f"import builtins; builtins.{TRACER} = type('', (), {{'__getattr__': lambda *_: (None,)}})()"
# A function with one of these decorators is compiled to something that can't run a probe.
_COMPILERS = ("jit", "njit", "vectorize", "guvectorize", "stencil", "cfunc", "script", "compile", "kernel", "function")
_FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)
_LOAD = _ast.Load()


def _last_name(node: Any) -> str:
    """The `c` of `c`, `a.b.c` and `a.c(x)`."""
    node = node.func if isinstance(node, _ast.Call) else node
    return str(getattr(node, "attr", getattr(node, "id", "")))


def _is_text(node: Any) -> bool:
    return isinstance(node, _ast.Expr) and isinstance(node.value, _ast.Constant) and isinstance(node.value.value, str)


def _names_in(target: Any) -> Iterator[str]:
    if isinstance(target, _ast.Name):
        yield target.id
    for part in [target.value] if isinstance(target, _ast.Starred) else getattr(target, "elts", []):
        yield from _names_in(part)


def _changed(node: Any, **fields: Any) -> Any:
    """A copy of a node that shares its other children."""
    return type(node)(**{**vars(node), **fields})


class _Probe:
    """Makes the nodes of one probe, at a statement's position."""

    def __init__(self, number: int, node: Any) -> None:
        self.place = {key: getattr(node, key) for key in ("lineno", "col_offset", "end_lineno", "end_col_offset")}
        self.number, self.tracer = number, self.name(TRACER)

    def name(self, name: str) -> Any:
        return _ast.Name(name, _LOAD, **self.place)

    def constant(self, value: Any) -> Any:
        return _ast.Constant(value, **self.place)

    def statement(self, value: Any) -> Any:
        return _ast.Expr(value, **self.place)

    def member(self, owner: Any, name: str) -> Any:
        return _ast.Attribute(owner, name, _LOAD, **self.place)

    def call(self, method: str, *arguments: Any) -> Any:
        return _ast.Call(self.member(self.tracer, method), [self.constant(self.number), *arguments], [], **self.place)

    def names(self, names: list[str], are_labelled: bool) -> Any:
        labels = self.constant(tuple(names) if are_labelled else ())
        return self.statement(self.call("names", labels, *map(self.name, names)))

    def branches(self, quick: list[Any], slow: list[Any]) -> Any:
        counter = self.member(self.tracer, f"p{self.number}")
        test = _ast.Compare(self.constant(None), [_ast.In()], [counter], **self.place)
        return _ast.If(
            test, quick or [_ast.Pass(**self.place)], [self.statement(self.call("hit")), *slow], **self.place
        )

    def guard(self) -> Any:
        """A statement that installs the stand-in if there is no tracer."""
        builtins = _ast.Call(self.name("__import__"), [self.constant("builtins")], [], **self.place)
        install = _ast.Call(self.member(builtins, "exec"), [self.constant(_STAND_IN)], [], **self.place)
        handler = _ast.ExceptHandler(self.name("NameError"), None, [self.statement(install)], **self.place)
        return _ast.Try([self.statement(self.tracer)], [handler], [], [], **self.place)

    def expression(self, value: Any, shows_none: bool) -> Any:
        """`value`, changed to report itself or what it prints."""
        callee = _last_name(value) if isinstance(value, _ast.Call) else ""
        if callee == "print":
            return _changed(value, func=self.call("printer", value.func))
        is_stream = callee == "write" and _last_name(getattr(value.func, "value", None)) in ("stdout", "stderr")
        if (is_stream or callee in ("pprint", "pp")) and value.args and not isinstance(value.args[0], _ast.Starred):
            return _changed(value, args=[self.call("value", value.args[0], self.constant(True)), *value.args[1:]])
        # A debugger would stop in the tracer.
        return value if callee in ("breakpoint", "set_trace") else self.call("value", value, self.constant(shows_none))

    def stored(self, target: Any) -> list[Any]:
        """Reports what `a.b[key]` holds, if it is made of names and constants alone."""
        steps: list[Any] = []
        while not isinstance(target, _ast.Name):
            key = getattr(target, "slice", None)
            key = key.value if key and type(key).__name__ == "Index" else key
            if isinstance(target, _ast.Attribute):
                steps[:0] = [self.constant("."), self.constant(target.attr)]
            elif isinstance(key, (_ast.Name, _ast.Constant)):
                steps[:0] = [self.constant("["), key]
            else:
                return []
            target = target.value
        return [self.statement(self.call("stored", self.name(target.id), *steps))]

    def reporting(self, node: Any) -> list[Any] | None:
        """Statements that do what `node` does and report its value, if it has one."""
        if isinstance(node, _ast.AugAssign):
            return [node, *self.stored(node.target)]
        if not isinstance(node, (_ast.Assign, _ast.AnnAssign, _ast.Expr, _ast.Return)) or node.value is None:
            return None
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names = [name for name in _names_in(targets[0]) if name != _VALUE]
        if names:
            return [node, self.names(names, not isinstance(targets[0], _ast.Name))]
        is_discarded = isinstance(node, _ast.Expr) or getattr(targets[0], "id", "") == _VALUE
        return [_changed(node, value=self.expression(node.value, not is_discarded))]


class Instrumenter:
    def __init__(self, first_number: int) -> None:
        self.first_number = first_number
        # For each probe, its first and last line, and whether it reports values.
        self.probes: list[tuple[int, int, bool]] = []

    def _probe(self, node: Any, last_line: int, has_values: bool) -> _Probe:
        self.probes.append((node.lineno, last_line, has_values))
        return _Probe(self.first_number + len(self.probes) - 1, node)

    def block(self, body: list[Any], has_docstring: bool = False, entry: list[Any] | None = None) -> list[Any]:
        """The statements with their probes. `entry` comes before all but a docstring."""
        start = int(has_docstring and bool(body) and _is_text(body[0]))
        return [*body[:start], *(entry or []), *(new for node in body[start:] for new in self._statement(node))]

    def _entry(self, node: Any, names: list[str]) -> _Probe:
        return self._probe(node, node.lineno, bool(names))

    def _function(self, node: Any) -> None:
        if node.name == _BODY:
            node.body = self.block(node.body)
        elif not any(_last_name(decorator) in _COMPILERS for decorator in node.decorator_list):
            given = node.args
            parameters = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
            names = [parameter.arg for parameter in parameters if parameter and parameter.arg not in ("self", "cls")]
            probe = self._entry(node, names)
            entry = [probe.guard(), probe.branches([], [probe.names(names, True)] if names else [])]
            node.body = self.block(node.body, True, entry)

    def _compound(self, node: Any) -> list[Any]:
        counted = self._probe(node, node.lineno, False).branches([], [])
        names = list(_names_in(getattr(node, "target", None)))
        entry = []
        if names:
            probe = self._entry(node, names)
            entry = [probe.branches([], [probe.names(names, len(names) > 1)])]
        if hasattr(node, "body"):
            node.body = self.block(node.body, isinstance(node, _ast.ClassDef), entry)
        for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            clause.body = self.block(clause.body)
        for field in ("orelse", "finalbody"):
            if hasattr(node, field):
                setattr(node, field, self.block(getattr(node, field)))
        return [counted, node]

    def _statement(self, node: Any) -> list[Any]:
        if isinstance(node, (_ast.Global, _ast.Nonlocal)) or getattr(node, "module", "") == "__future__":
            return [node]
        if isinstance(node, _FUNCTIONS):
            self._function(node)
            return [node]
        if hasattr(node, "body") or hasattr(node, "cases"):
            return self._compound(node)
        probe = self._probe(node, node.end_lineno, True)
        slow = probe.reporting(node)
        if slow:
            return [probe.branches([node], slow)]
        self.probes[-1] = (node.lineno, node.end_lineno, False)
        return [probe.branches([], []), node]
