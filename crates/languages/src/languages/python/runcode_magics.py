"""The few of IPython's magics that a session has: `!command`, `name?`, `%time` and so on."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import shlex
import subprocess
import sys
import time
import timeit

import runcode_fragment as fragment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

_CALL = "__import__('runcode_magics').call({!r}, {!r}, {!r}, {})"
_MAGIC = re.compile(r"([ \t]*)([\w., ()\[\]]+=[ \t]*)?(!|%%?[A-Za-z]\w*)(.*)")
_HELP = re.compile(r"([ \t]*)(\?{0,2})([^\W\d][\w.]*)(\?{0,2})[ \t]*")
_CELL_MARKER = re.compile(r"[ \t]*#+[ \t]*%%(\s|$)")


class UsageError(Exception):
    """A magic can't do what it was asked to."""

    __module__ = "builtins"


def compile_with_magics(text: str, name: str, error: SyntaxError) -> CodeType:
    """Compiles code that Python has refused with `error`.

    Each line that Python refuses, and that looks like a magic, becomes a call. So a line in a string stays as it is.
    """
    written = text
    while True:
        lines = text.split("\n")
        index = _index_of(lines, error)
        if index is None or not _replace(lines, index, name, error.lineno or 1):
            raise error from None
        text = "\n".join(lines)
        try:
            code = fragment.compile_fragment(text, name)
        except SyntaxError as later:
            error = later
        else:
            fragment.remember(written, name)
            return code  # type: ignore[no-any-return]


def _index_of(lines: list[str], error: SyntaxError) -> int | None:
    """Where the text has the line of the error. Under `#runcode LINE` the numbers start anew."""
    number, found = 1, None
    for index, line in enumerate(lines):
        is_directive = lines[0].startswith("#runcode ") and re.fullmatch(r"#runcode \d+", line)
        if number == error.lineno and not is_directive:
            found = index
        number = int(line.split()[1]) if is_directive else number + 1
    return found


def _replace(lines: list[str], index: int, file: str, number: int) -> bool:
    """Turns a magic into Python on the same line, and says whether there was one."""
    asked = _HELP.fullmatch(lines[index])
    if asked and (asked[2] or asked[4]):
        lines[index] = asked[1] + _CALL.format((asked[2] or asked[4]), asked[3], file, number)
        return True
    found = _MAGIC.fullmatch(lines[index])
    if not found:
        return False
    indent, target, magic, rest = found[1], found[2] or "", found[3], found[4].strip()
    if magic not in _MAGICS:
        problem = f"a session has no {magic}: use kernel=python3, which has all of IPython's magics"
        raise SyntaxError(problem, (file, number, 1, lines[index])) from None
    end = index + 1
    while rest.endswith("\\") and end < len(lines):
        rest, lines[end], end = rest[:-1] + lines[end].strip(), "", end + 1
    if magic.startswith("%%"):
        while end < len(lines) and not _CELL_MARKER.match(lines[end]):
            end += 1
        rest = "\n".join([rest, *lines[index + 1 : end]])
        lines[index + 1 : end] = [""] * (end - index - 1)
    lines[index] = indent + target + _CALL.format("=!" if target and magic == "!" else magic, rest, file, number)
    return True


class _Call:
    """One use of a magic: its text, its place, and the variables there."""

    def __init__(self, text: str, file: str, line: int, frame: Any) -> None:
        self.text, self.file, self.line = text, file, line
        is_global = frame.f_locals is frame.f_globals
        self.variables: dict[str, Any] = frame.f_globals if is_global else {**frame.f_globals, **frame.f_locals}

    def expanded(self) -> str:
        """The text, with `{expression}` and `$name` filled in where Python can. The rest is left for the shell."""

        def fill(found: re.Match[str]) -> str:
            if found[0] in ("{{", "}}", "$$"):
                return found[0][0]
            try:
                return str(eval(found[1], self.variables) if found[1] else self.variables[found[2]])
            except Exception:
                return found[0]

        return re.sub(r"\{\{|\}\}|\$\$|(?<!\$)\{([^{}]+)\}|\$([^\W\d]\w*)", fill, self.text)

    def compiled(self, code: str) -> Any:
        text = "\n" * (self.line - 1) + code
        try:
            return fragment.compile_fragment(text, self.file)
        except SyntaxError as error:
            return compile_with_magics(text, self.file, error)


def call(magic: str, text: str, file: str, line: int) -> Any:
    return _MAGICS[magic](_Call(text, file, line, sys._getframe(1)))


def _check(command: Any, **options: Any) -> Any:
    done = subprocess.run(command, check=False, **options)
    if done.returncode:
        raise UsageError(f"the command exited with {done.returncode}")
    return done.stdout


def _shell(use: _Call) -> None:
    _check(use.expanded(), shell=True)


def _shell_lines(use: _Call) -> list[str]:
    return list(_check(use.expanded(), shell=True, stdout=subprocess.PIPE, errors="replace").splitlines())


def _pip(use: _Call) -> None:
    _check([sys.executable, "-m", "pip", *shlex.split(use.expanded())])
    fragment.standard("importlib").invalidate_caches()


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}" if seconds < 1000 else f"{seconds:.0f} s"
    return f"{seconds / 1e-9:.3g} ns"


def _time(use: _Call) -> Any:
    code = use.compiled(use.text)
    wall, processor = time.perf_counter(), time.process_time()
    value = fragment.run(code, use.variables)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"CPU time: {_duration(processor)}\nWall time: {_duration(wall)}")
    return value


def _timeit(use: _Call) -> None:
    """Takes `-n LOOPS` and `-r RUNS`. After `%%timeit`, the rest of that line is the set-up."""
    options, text = {"n": 0, "r": 7}, use.text
    while found := re.match(r"-([nr]) *(\d+) *", text):
        options[found[1]], text = int(found[2]), text[found.end() :]
    setup, _, code = text.partition("\n") if "\n" in text else ("", "", text)
    timer = timeit.Timer(code, setup or "pass", globals=use.variables)
    loops = options["n"] or timer.autorange()[0]
    times = [total / loops for total in timer.repeat(max(1, options["r"]), loops)]
    mean = sum(times) / len(times)
    spread = (sum((each - mean) ** 2 for each in times) / len(times)) ** 0.5
    print(f"{_duration(mean)} ± {_duration(spread)} per loop ({len(times)} runs of {loops:,} loops)")


def _cd(use: _Call) -> None:
    folder = use.expanded().strip("'\"") or "~"
    before = os.environ.get("PWD", ".")
    os.chdir(os.environ.get("OLDPWD", ".") if folder == "-" else os.path.expanduser(folder))
    os.environ.update(OLDPWD=before, PWD=os.getcwd())
    print(os.getcwd())


def _env(use: _Call) -> Any:
    name, *value = re.split(r"\s*=\s*|\s+", use.expanded(), maxsplit=1)
    if value:
        os.environ[name] = value[0]
        return None
    if name and name not in os.environ:
        raise UsageError(f"the environment has no {name}")
    return os.environ[name] if name else dict(os.environ)


def _describe(use: _Call, read: Callable[[Any], str | None]) -> None:
    value = eval(use.text, use.variables)
    if callable(value):
        with contextlib.suppress(TypeError, ValueError):
            print(f"Signature: {use.text}{inspect.signature(value)}")
    else:
        print(f"Value: {str(fragment.describe(value))[:1000]}")
    print(f"Type: {type(value).__name__}\n{read(value) or 'It has no docstring.'}")


def _source(value: Any) -> str | None:
    try:
        return inspect.getsource(value)
    except (OSError, TypeError):
        return inspect.getdoc(value)


_MAGICS: dict[str, Callable[[_Call], Any]] = {
    "!": _shell,
    "=!": _shell_lines,
    "?": lambda use: _describe(use, inspect.getdoc),
    "??": lambda use: _describe(use, _source),
    "%cd": _cd,
    "%env": _env,
    # Figures become pictures whatever the backend.
    "%matplotlib": lambda use: None,
    "%pip": _pip,
    "%time": _time,
    "%%time": _time,
    "%timeit": _timeit,
    "%%timeit": _timeit,
}
