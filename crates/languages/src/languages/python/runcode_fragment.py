"""Compiles and runs a fragment of Python under its own file name and lines.

This is loaded before every run, so it imports only what is built in until more is needed.
"""

from __future__ import annotations

import _imp
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import _ast
    from types import CodeType
    from typing import Any, Callable, Iterator

# Keeps an endless generator from filling the memory.
MAX_YIELDED = 1000
_VALUE = "__runcode_value__"
_BODY = "<module>"
_DIRECTIVE = "\n#runcode "
_ALLOW_AWAIT = 0x2000
_COROUTINE = 0x80
_GENERATOR = 0x20
_ASYNC_GENERATOR = 0x200
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
HERE = os.path.dirname(__file__)
_STANDARD_PATH = [folder for folder in sys.path if folder not in ("", HERE)]
_waiting: dict[str, list[Callable[[Any], None]]] = {}
_lines: dict[str, list[str]] = {}
# Whether the next fragment to be compiled is traced.
traces_next = False
# The text of each part, which drivers.rs appends to this file. `COMPILED` leaves that out.
SOURCES: dict[str, str] = {}
# The code of this module and of the parts that every run needs, if an earlier run has compiled them.
COMPILED: dict[str, CodeType] = {}
_ALWAYS_NEEDED = ("runcode_program", "runcode_copies", "runcode_figures", "runcode_project")
_PART_OF = {
    "Figures": "runcode_figures",
    "add_sources": "runcode_project",
    "copies": "runcode_copies",
    "project_folder": "runcode_project",
}


def _halves() -> tuple[str, str]:
    """This file's own code, and the lines after it that fill `SOURCES`."""
    with open(__file__, encoding="utf-8") as file:
        code, start, rest = file.read().partition("\nSOURCES[")
    return code, start + rest


def sources() -> dict[str, str]:
    if "runcode_program" not in SOURCES:
        exec(_halves()[1], {"SOURCES": SOURCES})
    return SOURCES


def part(name: str) -> Any:
    """The module of a part, which is compiled when first needed."""
    if name not in sys.modules:
        module, path = type(sys)(name), os.path.join(HERE, name + ".py")
        code = COMPILED.get(name) or compile(sources()[name], path, "exec")
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
        exec(code, vars(module))
        sys.modules[name] = module
    return sys.modules[name]


def keep_compiled(cache: str | None) -> None:
    """Writes `COMPILED` to a file for later runs, as compiling takes almost as long as Python does to start."""
    if not cache:
        return
    for name, text in {__name__: _halves()[0], **{name: SOURCES[name] for name in _ALWAYS_NEEDED}}.items():
        # `compile` takes that setting from this file, so the import, which takes time, can go.
        COMPILED[name] = compile(text.replace("\nfrom __future__ import annotations", "\n", 1), name, "exec")
    try:
        with open(os.path.join(HERE, "runcode_compiled"), "wb") as kept:
            marshal.dump(COMPILED, kept)
        os.replace(kept.name, cache)
    except OSError:
        pass


def __getattr__(name: str) -> Any:
    if name not in _PART_OF:
        raise AttributeError(name)
    return getattr(part(_PART_OF[name]), name)


def enter_project(namespace: dict[str, Any], folder: str, cwd: str, in_file: bool, text: str | None = None) -> None:
    """Lets `text` import what a file in `folder` could, and start copies of itself."""
    part("runcode_copies").copies.enter(namespace, folder, cwd, in_file)
    part("runcode_project").enter_project(namespace, folder, cwd, in_file, text)


def with_standard_path(action: Callable[[], Any]) -> Any:
    """Calls `action`, whose imports give standard modules even if the project has files of their names."""
    saved, sys.path = sys.path, _STANDARD_PATH
    try:
        return action()
    finally:
        sys.path = saved


def standard(name: str) -> Any:
    """Imports a standard module."""
    return with_standard_path(lambda: __import__(name))


def load(*names: str) -> Any:
    """Loads these parts in turn, and gives the last. What they import stays free for the project's own files."""
    if names[-1] in sys.modules:
        return sys.modules[names[-1]]
    before = set(sys.modules)
    try:
        return with_standard_path(lambda: [part(name) for name in names][-1])
    finally:
        for name in set(sys.modules) - before - set(names):
            del sys.modules[name]


def tracer() -> Any:
    return load("runcode_previews", "runcode_instrument", "runcode_tracer").tracer


def _import_ast() -> None:
    """Imports `_ast`, which takes a millisecond that a lone expression can do without."""
    globals()["_ast"] = __import__("_ast")


def warm_up() -> None:
    """Loads all that a traced run needs, ahead of its code."""
    _import_ast()
    tracer()
    load("runcode_copies", "runcode_figures", "runcode_project", "runcode_locals")
    tree: Any = compile("def f(a):\n for b in a: print(b); c = b\n return c", "", "exec", _ast.PyCF_ONLY_AST)
    tree.body = part("runcode_instrument").Instrumenter(0).block(tree.body)
    compile(tree, "", "exec")


def _compile_tree(tree: Any, name: str, flags: int = 0) -> CodeType:
    global traces_next

    def compile_tree(tree: Any) -> CodeType:
        return compile(tree, name, "exec", flags, dont_inherit=True)  # type: ignore[no-any-return]

    code = compile_tree(tree)
    if not traces_next:
        return code
    traces_next = False
    return tracer().compile(tree, compile_tree, os.path.join(HERE, "runcode_trace")) or code


class _Watcher:
    """An import finder that finds nothing itself, and tells when a module has been loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _waiting:
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            load = spec.loader.exec_module

            def load_and_tell(module: Any) -> None:
                load(module)
                for callback in _waiting.pop(module.__name__, ()):
                    callback(module)

            spec.loader.exec_module = load_and_tell
        return spec


sys.meta_path.insert(0, _Watcher())


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    """Calls back with a module once something else has imported it."""
    if name in sys.modules:
        callback(sys.modules[name])
    elif callback not in _waiting.setdefault(name, []):
        _waiting[name].append(callback)


def _publish_lines(linecache: Any) -> None:
    for name, lines in _lines.items():
        # Without a time stamp, the entry is never replaced by what is on disk.
        getattr(linecache, "cache", {})[name] = (0, None, lines, name)


def remember(text: str, name: str) -> None:
    """Makes tracebacks quote the code that ran. Blank lines leave earlier fragments of the file in place."""
    lines = _lines.setdefault(name, [])
    # If two pieces share a line, as a function and its call do, the first is the buffer's.
    for piece in reversed(_pieces(text)):
        new = [] if piece.lstrip().startswith("#local ") else piece.split("\n")
        lines.extend(["\n"] * (len(new) - len(lines)))
        for index, line in enumerate(new):
            if line:
                lines[index] = line + "\n"
    when_imported("linecache", _publish_lines)


def _is_scope(node: Any) -> bool:
    return isinstance(node, (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.Lambda, _ast.ClassDef))


def _statements(body: list[Any]) -> Iterator[Any]:
    """The statements that run in the scope of `body`."""
    for node in body:
        yield node
        if not _is_scope(node):
            for field in _BLOCKS:
                yield from _statements(getattr(node, field, []))


def _position(node: Any) -> dict[str, Any]:
    return {key: getattr(node, key) for key in ("lineno", "col_offset", "end_lineno", "end_col_offset")}


def _with_lenient_annotation(node: Any) -> Any:
    """Makes an annotated assignment ignore errors in its annotation, which a function would never evaluate."""
    place = _position(node)
    assign: list[Any] = [_ast.Assign([node.target], node.value, **place)] if node.value else []
    node.value = None
    handler = _ast.ExceptHandler(_ast.Name("Exception", _ast.Load(), **place), None, [_ast.Pass(**place)], **place)
    if node.simple:
        assign.append(_ast.Try([node], [handler], [], [], **place))
    return _ast.If(_ast.Constant(True, **place), assign or [_ast.Pass(**place)], [], **place)


def _leave_surroundings(body: list[Any], in_loop: bool = False) -> None:
    """Drops `nonlocal`, and ends the fragment at a `break` or `continue` whose loop is not in it."""
    for index, node in enumerate(body):
        if isinstance(node, _ast.Nonlocal):
            body[index] = _ast.Pass(**_position(node))
        elif isinstance(node, (_ast.Break, _ast.Continue)) and not in_loop:
            body[index] = _ast.Return(None, **_position(node))
        elif isinstance(node, _ast.AnnAssign):
            body[index] = _with_lenient_annotation(node)
        elif not _is_scope(node):
            for field in _BLOCKS:
                is_loop = field == "body" and isinstance(node, (_ast.For, _ast.AsyncFor, _ast.While))
                _leave_surroundings(getattr(node, field, []), in_loop or is_loop)


def _as_function(tree: Any, name: str, local: list[str], outside: int) -> CodeType:
    """Compiles all but the first `outside` statements as a function, whose variables are global unless `local`."""
    body = tree.body[outside:]
    for node in _statements(body):
        if isinstance(node, _ast.AnnAssign):
            node.simple = 0
    # These two kinds of import are allowed only outside a function.
    outer = [n for n in body if isinstance(n, _ast.ImportFrom) and (n.module == "__future__" or n.names[0].name == "*")]

    def build(keyword: str, first: list[Any]) -> Any:
        module: Any = compile(f"{keyword} f(): pass", name, "exec", _ast.PyCF_ONLY_AST)
        module.body[0].name = _BODY
        module.body[0].body = first + [node for node in body if node not in outer]
        module.body[:0] = tree.body[:outside] + outer
        return module

    def try_as(keyword: str) -> CodeType:
        code = compile(build(keyword, []), name, "exec", dont_inherit=True)
        return next(item for item in code.co_consts if getattr(item, "co_name", "") == _BODY)

    try:
        keyword, function = "def", try_as("def")
    except SyntaxError:
        keyword, function = "async def", try_as("async def")
    if isinstance(body[-1], _ast.Expr) and not function.co_flags & (_GENERATOR | _ASYNC_GENERATOR):
        body[-1] = _ast.Return(body[-1].value, **_position(body[-1]))
    variables = function.co_varnames + function.co_cellvars
    names = [variable for variable in variables if variable.isidentifier() and variable not in local]
    return _compile_tree(build(keyword, [_ast.Global(names, **_position(body[0]))] if names else []), name)


def _pieces(text: str) -> list[str]:
    """Pads each piece to the line that the `#runcode LINE` above it gives. Most texts are one piece."""
    if not text.startswith(_DIRECTIVE[1:]):
        return [text]
    pieces: list[str] = []
    for section in ("\n" + text).split(_DIRECTIVE)[1:]:
        line, _, code = section.partition("\n")
        if line.isdigit():
            pieces.append("\n" * (int(line) - 1) + code)
        else:
            pieces[-1:] = ["".join(pieces[-1:]) + _DIRECTIVE + section]
    return [piece + "\n" for piece in pieces]


def _compile_statements(pieces: list[str], name: str, yields: bool = False) -> CodeType:
    """After a piece `#local NAMES` come the lines of a function, whose variables of those names are its own."""
    try:
        tree: Any = compile(pieces[0], name, "exec", _ast.PyCF_ONLY_AST | _ALLOW_AWAIT, dont_inherit=True)
        local: list[str] = []
        outside = 0
        for piece in pieces[1:]:
            if piece.lstrip().startswith("#local "):
                local, outside = piece.split()[1:], len(tree.body)
            more: Any = compile(piece, name, "exec", _ast.PyCF_ONLY_AST | _ALLOW_AWAIT, dont_inherit=True)
            tree.body += more.body
        _leave_surroundings(tree.body)
        if any(isinstance(node, _ast.ImportFrom) and node.module == "__future__" for node in tree.body[1:]):
            # What was taken from the buffer may have been put above the fragment's own `from __future__`.
            tree.body.sort(key=lambda node: getattr(node, "module", "") != "__future__")
        if yields or local or any(isinstance(node, _ast.Return) for node in _statements(tree.body)):
            return _as_function(tree, name, local, outside)
        if tree.body and isinstance(tree.body[-1], _ast.Expr):
            last = tree.body[-1]
            target = _ast.Name(_VALUE, _ast.Store(), **_position(last))
            tree.body[-1] = _ast.Assign([target], last.value, **_position(last))
        return _compile_tree(tree, name, _ALLOW_AWAIT)
    except SyntaxError as error:
        # Retry for a `yield` or a `nonlocal` outside a function. Python tells these errors apart
        # only by their messages, and searching the tree for them first would slow every other
        # fragment down.
        if error.msg.startswith("'yield") and error.msg.endswith("outside function") and not yields:
            return _compile_statements(pieces, name, True)
        row = (error.lineno or 1) - 1
        for index, lines in enumerate(piece.split("\n") for piece in pieces):
            if error.msg.startswith("no binding for nonlocal") and "nonlocal" in "".join(lines[row : row + 1]):
                # The variables of the function around the fragment are global here.
                lines[row] = lines[row].replace("nonlocal", "global  ", 1)
                return _compile_statements([*pieces[:index], "\n".join(lines), *pieces[index + 1 :]], name, yields)
        raise


def compile_fragment(text: str, name: str, line: int = 1) -> CodeType:
    """Compiles `text`, which begins at `line` of the file `name`. It may `await`, `return` and `yield`."""
    text = "\n" * (line - 1) + text
    remember(text, name)
    part("runcode_copies").copies.follow(text, name)
    # Compile a single expression directly, as building a syntax tree takes longer. Skip code with a
    # backslash: if it were compiled twice, a bad escape would be warned of twice.
    lone = text.strip()
    if "\n" not in lone and " = " not in lone and "\\" not in lone and not traces_next:
        try:
            return compile(text, name, "eval", _ALLOW_AWAIT, dont_inherit=True)
        except SyntaxError:
            pass
    _import_ast()
    try:
        return _compile_statements(_pieces(text), name)
    except SyntaxError as error:
        if error.lineno and error.lineno <= len(_lines[name]):
            error.text = _lines[name][error.lineno - 1]
        error.__context__ = None
        raise


def _keep(items: list[Any], item: Any) -> None:
    if len(items) <= MAX_YIELDED:
        items.append(item if len(items) < MAX_YIELDED else ...)


async def _keep_all(items: list[Any], generator: Any) -> None:
    async for item in generator:
        _keep(items, item)


def run(code: CodeType, namespace: dict[str, Any], wait: Callable[[Any], Any] | None = None) -> Any:
    """Runs compiled code and returns its last value. `wait` runs a coroutine; the default is `asyncio.run`."""
    result, flags = eval(code, namespace), code.co_flags
    function = namespace.pop(_BODY, None)
    if function:
        result, flags = function(), function.__code__.co_flags
        if flags & (_GENERATOR | _ASYNC_GENERATOR):
            items: list[Any] = []
            if flags & _ASYNC_GENERATOR:
                (wait or standard("asyncio").run)(_keep_all(items, result))
            else:
                for item in result:
                    _keep(items, item)
            return items
    if flags & _COROUTINE:
        result = (wait or standard("asyncio").run)(result)
    return namespace.pop(_VALUE, result)


def _trim(error: BaseException | None, seen: set[int]) -> None:
    """Takes out the frames of this folder, and those of the event loop that lead up to the fragment."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    entries, entry = [], error.__traceback__
    while entry:
        entries.append((entry, entry.tb_frame.f_code.co_filename))
        entry = entry.tb_next
    if entries and os.path.dirname(entries[0][1]) == HERE:
        entries = entries[next((index for index, (_, file) in enumerate(entries) if file in _lines), 0) :]
    following = None
    for kept, file in reversed(entries):
        if file in _lines or (os.path.dirname(file) != HERE and not file.startswith("<frozen importlib")):
            kept.tb_next, following = following, kept
    error.__traceback__ = following
    _trim(error.__cause__, seen)
    _trim(error.__context__, seen)


def print_error(error: BaseException) -> None:
    """Reports an uncaught exception as the interpreter would, without the frames that ran the fragment."""
    _trim(error, set())
    hook = sys.excepthook if sys.excepthook is not sys.__excepthook__ else standard("traceback").print_exception
    hook(type(error), error, error.__traceback__)


def save_locals(error: BaseException) -> None:
    """Records the variables of the fragment's frame in which an uncaught exception arose."""
    if isinstance(error, Exception) and error.__traceback__:
        try:  # noqa: SIM105
            load("runcode_previews", "runcode_locals").save(error, _lines, os.path.join(HERE, "runcode_locals"))
        except Exception:
            pass


def exit_code(error: SystemExit) -> int:
    """The code that Python would exit with. Like Python, it prints one that is not a number."""
    if error.code is None or isinstance(error.code, int):
        return (error.code or 0) & 0xFF
    print(error.code, file=sys.stderr)
    return 1


def exit_quickly(error: BaseException | None) -> None:
    """Exits as Python would after `error`, but frees no object, which takes longer than most watched code does."""
    code = exit_code(error) if isinstance(error, SystemExit) else int(error is not None)
    try:
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        standard("atexit")._run_exitfuncs()
        sys.stdout.flush()
    finally:
        os._exit(code)


def describe(value: Any) -> str | None:
    """The text that shows a value, if it has one."""
    try:
        return None if value is None else repr(value)
    except Exception:
        return object.__repr__(value)
