"""Compiles and runs a fragment of Python under its own file name and lines.

This is loaded before every run, so it imports only what is built in until more is needed.
"""

from __future__ import annotations

import _ast
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Iterable, Iterator

# Keeps a loop that plots forever from filling the disk.
MAX_FIGURES = 100
# Keeps an endless generator from filling the memory.
MAX_YIELDED = 1000
_VALUE = "__runcode_value__"
_BODY = "<module>"
_DIRECTIVE = "\n#runcode "
_ALLOW_AWAIT = 0x2000
_COROUTINE = 0x80
_GENERATOR = 0x20
_ASYNC_GENERATOR = 0x200
_SCOPES = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.Lambda, _ast.ClassDef)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_HERE = os.path.dirname(__file__)
_STANDARD_PATH = [folder for folder in sys.path if folder not in ("", _HERE)]
_waiting: dict[str, list[Callable[[Any], None]]] = {}
_lines: dict[str, list[str]] = {}


def standard(name: str) -> Any:
    """Imports a standard module, even if the project has a file of that name."""
    saved, sys.path = sys.path, _STANDARD_PATH
    try:
        return __import__(name)
    finally:
        sys.path = saved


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


def _remember(text: str, name: str) -> None:
    """Makes tracebacks quote the code that ran. Blank lines leave earlier fragments of the file in place."""
    lines, new = _lines.setdefault(name, []), text.split("\n")
    lines.extend(["\n"] * (len(new) - len(lines)))
    for index, line in enumerate(new):
        if line:
            lines[index] = line + "\n"
    when_imported("linecache", _publish_lines)


def _statements(body: list[Any]) -> Iterator[Any]:
    """The statements that run in the scope of `body`."""
    for node in body:
        yield node
        if not isinstance(node, _SCOPES):
            for field in _BLOCKS:
                yield from _statements(getattr(node, field, []))


def _place(node: Any) -> dict[str, Any]:
    return {key: getattr(node, key) for key in ("lineno", "col_offset", "end_lineno", "end_col_offset")}


def _lenient(node: Any) -> Any:
    """A function never evaluates its variables' annotations, so they may name what only a type checker has."""
    place = _place(node)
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
            body[index] = _ast.Pass(**_place(node))
        elif isinstance(node, (_ast.Break, _ast.Continue)) and not in_loop:
            body[index] = _ast.Return(None, **_place(node))
        elif isinstance(node, _ast.AnnAssign):
            body[index] = _lenient(node)
        elif not isinstance(node, _SCOPES):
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

    def build(keyword: str, first: list[Any]) -> tuple[CodeType, CodeType]:
        module: Any = compile(f"{keyword} f(): pass", name, "exec", _ast.PyCF_ONLY_AST)
        module.body[0].name = _BODY
        module.body[0].body = first + [node for node in body if node not in outer]
        module.body[:0] = tree.body[:outside] + outer
        code = compile(module, name, "exec", dont_inherit=True)
        return code, next(item for item in code.co_consts if getattr(item, "co_name", "") == _BODY)

    try:
        keyword, function = "def", build("def", [])[1]
    except SyntaxError:
        keyword, function = "async def", build("async def", [])[1]
    if isinstance(body[-1], _ast.Expr) and not function.co_flags & (_GENERATOR | _ASYNC_GENERATOR):
        body[-1] = _ast.Return(body[-1].value, **_place(body[-1]))
    variables = function.co_varnames + function.co_cellvars
    names = [variable for variable in variables if variable.isidentifier() and variable not in local]
    return build(keyword, [_ast.Global(names, **_place(body[0]))] if names else [])[0]


def _pieces(text: str) -> list[str]:
    """Pads each piece to the line that the `#runcode LINE` above it gives. Most texts are one piece."""
    if not text.startswith(_DIRECTIVE[1:]):
        return [text]
    pieces: list[str] = []
    for part in ("\n" + text).split(_DIRECTIVE)[1:]:
        line, _, code = part.partition("\n")
        if line.isdigit():
            pieces.append("\n" * (int(line) - 1) + code)
        else:
            pieces[-1:] = ["".join(pieces[-1:]) + _DIRECTIVE + part]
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
            tree.body[-1] = _ast.Assign([_ast.Name(_VALUE, _ast.Store(), **_place(last))], last.value, **_place(last))
        return compile(tree, name, "exec", _ALLOW_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        # Looking for these two beforehand would slow every other fragment down.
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
    pieces = _pieces(text)
    # Where two are on one line, such as a function and the call of it, the first is the buffer's.
    for piece in reversed(pieces):
        _remember("" if piece.lstrip().startswith("#local ") else piece, name)
    copies.follow(text, name)
    # A lone expression needs no tree, which takes longer to build than the code. An escape might be warned of twice.
    lone = text.strip()
    if "\n" not in lone and " = " not in lone and "\\" not in lone:
        try:
            return compile(text, name, "eval", _ALLOW_AWAIT, dont_inherit=True)
        except SyntaxError:
            pass
    try:
        return _compile_statements(pieces, name)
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
    if entries and os.path.dirname(entries[0][1]) == _HERE:
        entries = entries[next((index for index, (_, file) in enumerate(entries) if file in _lines), 0) :]
    following = None
    for kept, file in reversed(entries):
        if file in _lines or (os.path.dirname(file) != _HERE and not file.startswith("<frozen importlib")):
            kept.tb_next, following = following, kept
    error.__traceback__ = following
    _trim(error.__cause__, seen)
    _trim(error.__context__, seen)


def print_error(error: BaseException) -> None:
    """Reports an uncaught exception as the interpreter would, without the frames that ran the fragment."""
    _trim(error, set())
    hook = sys.excepthook if sys.excepthook is not sys.__excepthook__ else standard("traceback").print_exception
    hook(type(error), error, error.__traceback__)


def describe(value: Any) -> str | None:
    """The text that shows a value, if it has one."""
    try:
        return None if value is None else repr(value)
    except Exception:
        return object.__repr__(value)


class Figures:
    """Turns matplotlib's figures into PNG files in `folder`, instead of windows."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.count = 0
        self._pyplot: Any = None
        when_imported("matplotlib.pyplot", self._take_over)

    def _take_over(self, pyplot: Any) -> None:
        self._pyplot, switch = pyplot, pyplot.switch_backend

        def switch_backend(backend: Any) -> None:
            switch(backend if str(backend).lower() in ("cairo", "pdf", "pgf", "ps", "svg") else "agg")

        def show(*_: Any, block: bool | None = None, **__: Any) -> None:
            # Code that does not wait for the window goes on drawing in it.
            if block or (block is None and not pyplot.isinteractive()):
                self.save()

        switch_backend(dict.get(pyplot.rcParams, "backend"))
        pyplot.switch_backend, pyplot.show = switch_backend, show
        pyplot.Figure.show = pyplot.Figure.waitforbuttonpress = lambda *_, **__: None
        pyplot.Figure.ginput = lambda *_, **__: []

    def save(self, value: Any = None) -> None:
        """Saves and closes the open figures, and `value` if it is a figure."""
        pyplot = self._pyplot
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
        if isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ())) and value not in figures:
            figures.append(value)
        for figure in figures:
            self.count += 1
            try:
                if self.count <= MAX_FIGURES:
                    os.makedirs(self.folder, exist_ok=True)
                    path = os.path.join(self.folder, f"figure-{self.count:03}.png")
                    figure.savefig(path, format="png", bbox_inches="tight")
                elif self.count == MAX_FIGURES + 1:
                    print(f"Only the first {MAX_FIGURES} figures are kept.", file=sys.stderr)
            except Exception as error:
                print(f"Figure {self.count} could not be drawn: {error}", file=sys.stderr)
        if pyplot:
            pyplot.close("all")


class Copies:
    """Makes a process that the code starts from its own file run the latest fragment, which that file may lack."""

    def __init__(self) -> None:
        self.by_name = True
        self._code = ("", "")
        self._place: tuple[Any, ...] = ()
        self._launcher: tuple[Any, str] = (None, "")
        self._watching = self._in_session = False

    def enter(self, namespace: dict[str, Any], folder: str, cwd: str, in_file: bool) -> None:
        if not self._place:
            when_imported("multiprocessing.spawn", self._watch_spawn)
        self._place = (namespace.get("__file__"), folder, cwd, in_file)
        self._in_session = namespace["__name__"] == "__main__" and not namespace.get("__loader__")

    def follow(self, text: str, name: str) -> None:
        self._code = (text, name)
        if self.by_name and self._place and not self._watching and ("__file__" in text or "argv" in text):
            self._watching = True
            for function, index in (("system", 0), ("execv", 1), ("execve", 1)):
                self._watch(os, function, index)
            when_imported("subprocess", lambda subprocess: self._watch(subprocess.Popen, "_execute_child", 1))

    def launcher(self) -> str:
        job = self._code + self._place
        if self._launcher[0] != job:
            with open(os.path.join(_HERE, "runcode_main.py"), encoding="utf-8") as file:
                main = file.read()
            descriptor, path = standard("tempfile").mkstemp(".py", "runcode_copy", _HERE)
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(f"runcode_job = {job!r}\n{main}")
            self._launcher = (job, path)
        return self._launcher[1]

    def _watch_spawn(self, spawn: Any) -> None:
        prepare = spawn.get_preparation_data

        def get_preparation_data(name: str) -> dict[str, Any]:
            data: dict[str, Any] = {**prepare(name), "init_main_from_path": self.launcher()}
            if self._in_session and "__name__" not in self._code[0]:
                # It would start its workers again. As at Python's own prompt, they get no main module.
                del data["init_main_from_path"]
            return data

        spawn.get_preparation_data = get_preparation_data

    def _watch(self, owner: Any, name: str, index: int) -> None:
        """Redirects the command that is argument `index` of a function."""
        start = getattr(owner, name)

        def redirected(*given: Any, **named: Any) -> Any:
            return start(*(self._redirect(item) if at == index else item for at, item in enumerate(given)), **named)

        setattr(owner, name, redirected)

    def _redirect(self, command: Any) -> Any:
        re, itself = standard("re"), self._place[0]
        python = r"\b(?:python|pypy)[\w.]*"
        if isinstance(command, str):
            pattern = rf"""({python}["']?(?: +-\w+)* +)(["']?){re.escape(itself)}\2(?![\w./-])"""
            return re.sub(pattern, lambda found: found[1] + standard("shlex").quote(self.launcher()), command)
        if isinstance(command, (list, tuple)) and command and re.search(python + "$", str(command[0])):
            for at, word in enumerate(map(str, command[1:]), 1):
                if word in ("-c", "-m") or word.endswith(".py") or word == itself:
                    is_itself = os.path.realpath(word) == os.path.realpath(itself)
                    return [*command[:at], self.launcher(), *command[at + 1 :]] if is_itself else command
        return command


copies = Copies()


def _upwards(folder: str) -> Iterator[str]:
    """A folder and those above it, as far as the top of its repository."""
    while True:
        yield folder
        if os.path.dirname(folder) == folder or os.path.exists(os.path.join(folder, ".git")):
            return
        folder = os.path.dirname(folder)


def _has(folder: str, *names: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in names)


def project_folder(folder: str) -> str | None:
    """The nearest folder that says how to build a package."""
    return next((above for above in _upwards(folder) if _has(above, "pyproject.toml", "setup.py", "setup.cfg")), None)


def _sources_folder(project: str) -> str | None:
    """A project's `src/`, if its packages are there."""
    sources = os.path.join(project, "src")
    return sources if os.path.isdir(sources) and not _has(sources, "__init__.py") else None


def add_sources(folder: str, cwd: str, tops: Iterable[str] = ()) -> None:
    """Lets the code import from `tops`, and the packages of the project around `folder`."""
    project = project_folder(folder)
    sources = _sources_folder(project or cwd)
    if project and sources and sources not in sys.path:
        # An installed copy of the project may be out of date.
        installed = (at for at, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), sources)
    sys.path.extend(extra for extra in dict.fromkeys((*tops, cwd, project, sources)) if extra and extra not in sys.path)


def _is_hidden(package: str) -> bool:
    """Whether importing a folder's name gives something else, as in `examples/flask/`."""
    parent, name = os.path.split(package)
    return any(_has(entry, f"{name}.py", f"{name}/__init__.py") for entry in sys.path if entry != parent)


def _package_tops(folder: str, cwd: str, text: str | None) -> list[str]:
    """The folders that may hold the outermost package of a file in `folder`, the likeliest first."""
    project = project_folder(folder)
    sources = _sources_folder(project or cwd)
    # The package at `above[n]` is n + 1 levels deep.
    above = [folder]
    while os.path.basename(above[-1]).isidentifier():
        above.append(os.path.dirname(above[-1]))
    regular = next((depth for depth, path in enumerate(above) if not _has(path, "__init__.py")), len(above) - 1)
    to_base = next((depth for depth, path in enumerate(above) if path in (sources, project, cwd)), 0)

    # A namespace package has no `__init__.py`, so only the imports tell how far up it begins.
    lines = [line.split() for line in (text or "").split("\n") if "import" in line]
    modules = [words[1] for words in lines if len(words) > 1 and words[0] in ("from", "import")]
    dots = max((len(name) - len(name.lstrip(".")) for name in modules), default=0)
    roots = {name.partition(".")[0] for name in modules}
    within = list(enumerate(above[: max(regular, to_base)], 1))
    named = [depth for depth, path in within if os.path.basename(path) in roots and not _is_hidden(path)]
    marked = [depth for depth, path in within if _has(path, "__init__.py")]
    # A session's later code is not known.
    needed = dots if text is not None else min(1, to_base)
    in_sources = [to_base] if above[to_base] == sources and (regular or needed) else []
    depths = [*reversed(named), *in_sources, regular, *reversed(marked), to_base, min(needed, len(above) - 1)]
    depth = next((depth for depth in depths if depth >= max(needed, regular)), regular)
    # Without a relative import, a script that is in no package must not think that it is.
    return [above[depth] if regular or needed else folder, above[depth], above[regular]]


def enter_project(namespace: dict[str, Any], folder: str, cwd: str, in_file: bool, text: str | None = None) -> None:
    """Lets `text` import what a file in `folder` could: its siblings, its package, `src/` and the working folder."""
    copies.enter(namespace, folder, cwd, in_file)
    is_new = folder not in sys.path
    if is_new:
        sys.path.insert(0, folder)
    tops = _package_tops(folder, cwd, text) if in_file else [folder]
    package = folder[len(tops[0]) :].strip(os.sep).replace(os.sep, ".")
    namespace["__package__"] = package or None
    if is_new and package:
        # A package's own `types.py` must not hide the standard one.
        names = getattr(sys, "stdlib_module_names", ())
        if any(os.path.splitext(entry)[0] in names for entry in os.listdir(folder)):
            sys.path.append(sys.path.pop(0))
    add_sources(folder, cwd, tops)
