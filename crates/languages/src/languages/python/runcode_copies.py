"""Lets a fragment start copies of itself, and workers."""

from __future__ import annotations

import os

from runcode_fragment import HERE, part, sources, standard, when_imported, with_standard_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GUARD = r"""(?m)^[ \t]*(?:el)?if\b(?=.*\b__name__\b).*["']__main__["']"""


class Copies:
    """Makes a process that the code starts from its own file run the latest fragment, which that file may lack."""

    def __init__(self) -> None:
        self.by_name = True
        self._code = ("", "")
        self._location: tuple[Any, ...] = ()
        self._launcher: tuple[Any, str] = (None, "")
        self._workers: Any = None
        self._watching = self._in_session = False

    def enter(self, namespace: dict[str, Any], folder: str, cwd: str, in_file: bool) -> None:
        if not self._location:
            self._in_session = namespace["__name__"] == "__main__" and not namespace.get("__loader__")
            when_imported("multiprocessing.spawn", self._watch_spawn)
            when_imported("multiprocessing.pool", lambda pool: self._load_workers().watch_pools(pool))
        self._location = (namespace.get("__file__"), folder, cwd, in_file)

    def follow(self, text: str, name: str) -> None:
        self._code = (text, name)
        if self._workers:
            self._workers.begin_run()
        if self.by_name and self._location and not self._watching and ("__file__" in text or "argv" in text):
            self._watching = True
            for function, index in (("system", 0), ("execv", 1), ("execve", 1)):
                self._watch(os, function, index)
            when_imported("subprocess", lambda subprocess: self._watch(subprocess.Popen, "_execute_child", 1))

    def launcher(self, may_fail: bool = False) -> str:
        """A script that runs the fragment. One that `may_fail` stops quietly where it needs an earlier run."""
        job = (*self._code, *self._location, may_fail)
        if self._launcher[0] != job:
            with open(os.path.join(HERE, "runcode_main.py"), encoding="utf-8") as file:
                main = file.read()
            descriptor, path = standard("tempfile").mkstemp(".py", "runcode_copy", HERE)
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(f"runcode_job = {job!r}\n{main}")
            self._launcher = (job, path)
        return self._launcher[1]

    def _load_workers(self) -> Any:
        self._workers = self._workers or with_standard_path(lambda: part("runcode_load").load_workers(sources()))
        return self._workers

    def _watch_spawn(self, spawn: Any) -> None:
        self._load_workers().watch_spawn(spawn, HERE, self._worker_main, self._in_session)

    def _worker_main(self) -> str | None:
        """The script that a spawned worker runs first. None without a `__main__` guard: it would spawn again."""
        return self.launcher(self._in_session) if standard("re").search(_GUARD, self._code[0]) else None

    def _watch(self, owner: Any, name: str, index: int) -> None:
        """Redirects the command that is argument `index` of a function."""
        start = getattr(owner, name)

        def redirected(*given: Any, **named: Any) -> Any:
            return start(*(self._redirect(item) if at == index else item for at, item in enumerate(given)), **named)

        setattr(owner, name, redirected)

    def _redirect(self, command: Any) -> Any:
        re, itself = standard("re"), self._location[0]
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
