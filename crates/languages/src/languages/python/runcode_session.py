"""Runs fragments one after another in one main module. src/session.rs describes the pipes."""

from __future__ import annotations

import _imp
import _signal  # type: ignore[import-not-found]
import _socket
import builtins
import io
import os
import sys

HERE = os.path.dirname(__file__)
sys.path.insert(0, HERE)
fragment: Any = __import__("runcode_fragment")
sys.path[:] = [folder for folder in sys.path if folder not in (HERE, os.path.realpath(HERE))]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

# The most bytes of a value that are sent. The engine cuts it shorter still.
MAX_VALUE = 1 << 21
# A request begins with its length and a newline.
HEADER = 10
# For how many earlier snippets tracebacks can quote the code.
MAX_QUOTED = 1000


def write_all(descriptor: int, rest: bytes) -> None:
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def load(*names: str) -> Any:
    """Imports these modules of this folder in turn, and gives the last."""
    for name in names:
        if name not in fragment.SOURCES:
            with open(os.path.join(HERE, name + ".py"), encoding="utf-8") as file:
                fragment.SOURCES[name] = file.read()
    return fragment.with_standard_path(lambda: [fragment.part(name) for name in names][-1])


def ends_in_semicolon(text: str) -> bool:
    """Whether the last token is `;`, which in a notebook hides the value."""
    if ";" not in text:
        return False
    tokenize = fragment.standard("tokenize")
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (SyntaxError, tokenize.TokenError):
        return text.rstrip().endswith(";")
    words = [token.string for token in tokens if token.string.strip() and token.type != tokenize.COMMENT]
    return words[-1:] == [";"]


class SocketLink:
    """The link to an engine on this machine, which passes each run's pipes along with its request."""

    def __init__(self) -> None:
        self.socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, os.dup(0))
        self.socket.setblocking(True)
        self.send = self.socket.sendall
        self.passed: list[int] = []

    def receive(self, size: int) -> bytes:
        piece, attached, _, _ = self.socket.recvmsg(size, _socket.CMSG_SPACE(3 * 4))
        for _, _, numbers in attached:
            self.passed.extend(memoryview(numbers).cast("i"))
        return bytes(piece)

    def take_pipes(self, _names: list[str]) -> list[int]:
        pipes, self.passed = self.passed, []
        return pipes


class Session:
    def __init__(self) -> None:
        mark = os.environ.pop("RUNCODE_MARK", "")
        self.link = load("runcode_far").FarLink(mark) if mark else SocketLink()
        self.null = os.open(os.devnull, os.O_RDONLY)
        os.dup2(self.null, 0)
        self.idle = [os.dup(1), os.dup(2)]
        self.process = os.getpid()
        self.busy = False
        self.had_input = False
        self.loop: Any = None
        self.figures = fragment.Figures(os.path.join(HERE, "images"))
        self.location: tuple[str, str] | None = None
        self.unnamed: CodeType | None = None
        self.retired = 0
        # The old module must live on, as this code's globals are in it.
        self.driver = sys.modules["__main__"]
        sys.modules["__main__"] = type(sys)("__main__")
        self.namespace = vars(sys.modules["__main__"])
        self.namespace["__builtins__"] = sys.modules["builtins"]
        self.initial = {*self.namespace, "__file__"}
        self.last_value: Any = None
        vars(builtins).setdefault("display", self.display)
        _signal.signal(_signal.SIGINT, self.interrupt)
        fragment.when_imported("pdb", self.adapt_debugger)

    def interrupt(self, *_: Any) -> None:
        if self.busy:
            raise KeyboardInterrupt

    def adapt_debugger(self, pdb: Any) -> None:
        """Makes a stop end the run where pdb would prompt, and keeps pdb from stepping into this driver."""
        interaction = pdb.Pdb.interaction

        def interact(debugger: Any, frame: Any, *more: Any) -> None:
            if frame and os.path.dirname(frame.f_code.co_filename) == HERE:
                debugger.set_continue()
            else:
                interaction(debugger, frame, *more)

        def ask(debugger: Any) -> None:
            debugger.cmdloop()

        pdb.Pdb.interaction, pdb.Pdb._cmdloop, pdb.Pdb.sigint_handler = interact, ask, self.interrupt

    def display(self, *values: Any) -> None:
        """Shows each value: a figure as a picture, and any other as its text."""
        for value in values:
            if self.figures.is_figure(value):
                self.figures.save(value)
            else:
                print(fragment.describe(value))

    def keep_as_underscore(self, value: Any) -> None:
        """Sets `_`, unless something else has, as gettext does."""
        if value is not None and vars(builtins).get("_", self.last_value) is self.last_value:
            vars(builtins)["_"] = self.last_value = value

    def reply(self, word: str, status: int = 0, value: str | None = None) -> None:
        try:
            folder = os.getcwdb()
        except OSError:
            folder = b""
        text = "" if value is None else "=" + value.replace("\0", "\ufffd")
        shown = text[:MAX_VALUE].encode("utf-8", "backslashreplace")[:MAX_VALUE]
        self.link.send(b"%s\0%d\0%s\0%s\0" % (word.encode(), status, folder, shown))

    def read(self, size: int) -> bytes:
        pieces = []
        while size:
            piece = self.link.receive(min(size, 1 << 16))
            if not piece:
                raise SystemExit
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def connect(self, pipes: list[int]) -> None:
        """Takes the pipes for stdin, if there is input, and for stdout and stderr."""
        has_input = len(pipes) == 3
        for number, pipe in enumerate(pipes, 3 - len(pipes)):
            if pipe != number:
                os.dup2(pipe, number)
                os.close(pipe)
        # Replace `sys.stdin` if it may have buffered an earlier run's input, or if `exit()` has
        # closed it.
        if has_input or self.had_input or getattr(sys.stdin, "closed", False):
            stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
            vars(sys).update(stdin=stdin, __stdin__=stdin)
        self.had_input = has_input
        for number, name in ((1, "stdout"), (2, "stderr")):
            if getattr(getattr(sys, name), "closed", False):
                raw = io.FileIO(number, "w", closefd=False)
                setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True))

    def disconnect(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            try:  # noqa: SIM105
                stream.flush()
            except Exception:
                pass
        for number, descriptor in enumerate((self.null, *self.idle)):
            os.dup2(descriptor, number)
        if _signal.getsignal(_signal.SIGINT) in (_signal.SIG_DFL, _signal.default_int_handler):
            _signal.signal(_signal.SIGINT, self.interrupt)
        if "threading" in sys.modules:
            self.set_threads_apart(sys.modules["threading"])

    def set_threads_apart(self, threading: Any) -> None:
        """Keeps the output of leftover threads out of later runs. A pool's threads serve any run, so they stay."""
        pools = ("ThreadPoolExecutor", "asyncio")
        left = {thread for thread in threading.enumerate() if not thread.name.startswith(pools)}
        left.discard(threading.current_thread())

        def route(stream: Any, idle: int) -> None:
            def write(text: str) -> int:
                if threading.current_thread() not in left or os.getpid() != self.process:
                    return int(type(stream).write(stream, text))
                write_all(idle, text.encode("utf-8", "backslashreplace"))
                return len(text)

            stream.write = write

        for stream, idle in zip((sys.__stdout__, sys.__stderr__), self.idle):
            if stream and left:
                route(stream, idle)
            elif stream:
                vars(stream).pop("write", None)

    def draw(self, value: Any) -> None:
        """Saves the open figures. It can be interrupted, as a loop may have left very many."""
        try:
            try:
                self.busy = True
                self.figures.save(value)
            finally:
                self.busy = False
        except KeyboardInterrupt:
            if "matplotlib.pyplot" in sys.modules:
                sys.modules["matplotlib.pyplot"].close("all")

    def wait(self, coroutine: Any) -> Any:
        """One loop serves all runs, so that tasks and connections last."""
        asyncio = fragment.standard("asyncio")
        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        finally:
            if not task.done():
                task.cancel()
                self.loop.run_until_complete(asyncio.wait([task]))
            if not task.cancelled():
                task.exception()

    def retire(self, code: CodeType) -> None:
        """Renames the last snippet before the next takes its name, so that tracebacks still quote its code."""
        lines = fragment._lines.pop(code.co_filename, [])
        if any(isinstance(constant, type(code)) for constant in code.co_consts):
            self.retired += 1
            name = f"snippet-{self.retired}.py"
            _imp._fix_co_filename(code, name)  # type: ignore[attr-defined]
            cache = fragment.standard("linecache").cache
            cache[name] = (0, None, lines, name)
            cache.pop(f"snippet-{self.retired - MAX_QUOTED}.py", None)

    def evaluate(self, cwd: str, name: str, file: str, folder: str, text: str, env: list[str], is_traced: bool) -> Any:
        if cwd:
            os.chdir(cwd)
            os.environ["PWD"] = cwd
        if env:
            os.environ.update(zip(env[::2], env[1::2]))
        if self.location != (file, folder):
            self.location, folder = (file, folder), os.path.abspath(folder)
            self.namespace["__file__"] = sys.argv[0] = file or os.path.join(folder, "snippet.py")
            fragment.enter_project(self.namespace, folder, os.environ.get("PWD", folder), bool(file))
        if self.unnamed:
            self.retire(self.unnamed)
        self.unnamed = None
        fragment.traces_next = is_traced
        try:
            code = fragment.compile_fragment(text, name)
        except SyntaxError as error:
            code = load("runcode_magics").compile_with_magics(text, name, error)
        finally:
            fragment.traces_next = False
        self.unnamed = code if name == "snippet.py" else None
        return fragment.run(code, self.namespace, self.wait)

    def look(self, expression: str, query: str) -> str:
        look = load("runcode_previews", "runcode_tables", "runcode_look")
        if expression:
            code = fragment.compile_fragment(expression, "<expression>")
            look.kept[query.split("\x1f")[1]] = fragment.run(code, self.namespace, self.wait)
        return str(look.answer(self.namespace, query))

    def run(self, fields: list[str]) -> None:
        cwd, name, file, folder, kind, text, query, *env = fields[3:]
        is_cell, is_traced = kind.endswith(" cell"), " traced " in kind
        if self.figures.count:
            self.figures.count = 0
            fragment.standard("shutil").rmtree(self.figures.folder, ignore_errors=True)
        self.connect(self.link.take_pipes(fields[:3]))
        status, value, shown, failure = 0, None, None, None
        try:
            try:
                self.busy = True
                self.link.send(b"started\x000\0\0\0")
                if kind.endswith(" look"):
                    shown = self.look(text, query)
                else:
                    value = self.evaluate(cwd, name, file, folder, text, env, is_traced)
                    shown = None if is_cell and ends_in_semicolon(text) else fragment.describe(value)
                    self.keep_as_underscore(value)
            finally:
                self.busy = False
                if is_traced:
                    fragment.tracer().finish()
        except SystemExit as error:
            if kind.endswith(" script") or os.getpid() != self.process:
                self.figures.save()
                raise
            status = fragment.exit_code(error)
        except BaseException as error:
            status = 130 if isinstance(error, KeyboardInterrupt) else 1
            failure = error
        if failure is not None:
            try:  # noqa: SIM105
                fragment.print_error(failure)
            except Exception:
                pass
        if os.getpid() != self.process:
            os._exit(status)
        if failure is not None:
            fragment.save_locals(failure)
        self.draw(value)
        self.disconnect()
        self.reply("drew" if self.figures.count else "done", status, shown)

    def has(self, word: str) -> bool:
        # Looking for a member could run a property, so it counts if its owner does.
        known, name = word[0] == "1", word[1:].partition(".")[0]
        return name in self.namespace and (known or name not in self.initial)

    def serve(self) -> None:
        self.reply("ready")
        while True:
            fields = self.read(int(self.read(HEADER))).decode().split("\0")
            if fields[0] == "names":
                self.reply("has " + "".join("1" if self.has(word) else "0" for word in fields[2:]))
            else:
                self.run(fields)


Session().serve()
