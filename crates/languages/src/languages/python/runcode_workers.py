"""Lets the workers of `multiprocessing` and `concurrent.futures` use what `__main__` defines.

pickle sends a function or a class as its name. A worker that is started by `spawn` or `forkserver` learns the names by
running the main file again, but a session, a kernel and most selections have no such file. So here the definitions
themselves are sent: see runcode_sending.py and runcode_receiving.py.
"""

from __future__ import annotations

import multiprocessing
import os
import sys
from multiprocessing import context, reduction

import runcode_pools as pools
import runcode_receiving as receiving
import runcode_sending as sending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# The text of these modules, which runcode_load.py fills in.
sources: dict[str, str] = {}
# The name under which the fork server asks what to load for all of its children.
_FORK_SERVER = "ignore"


class _Prelude:
    """The first thing that a spawned worker unpickles. Unpickling it loads these modules in the worker."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Pass the current outputs along, or a fork server's children would write to the run that
        # started the server.
        is_served = getattr(context.get_spawning_popen(), "method", "") == "forkserver"
        outputs = [reduction.DupFd(number) for number in (1, 2)] if is_served else []
        code = sources["runcode_load"] + "load_workers(sources).start_in_worker(outputs)"
        return exec, (code, {"sources": sources, "outputs": outputs})


class _Spawning:
    """Takes the place of `multiprocessing.spawn.get_preparation_data`."""

    def __init__(self, prepare: Callable[[str], dict[str, Any]]) -> None:
        self.prepare = prepare
        self.main: Callable[[], str | None] | None = None
        self.has_earlier_runs = False
        self.names: set[str] = set()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_parent=self.after_fork, after_in_child=sending.stop)

    def __call__(self, name: str) -> dict[str, Any]:
        data = {**self.prepare(name), "prelude": _Prelude()}
        if self.main:
            data.pop("init_main_from_path", None)
            path = name not in (_FORK_SERVER, pools.REFUSING) and self.main()
            if path:
                data["init_main_from_path"] = path
        if self.has_earlier_runs or "init_main_from_path" not in data:
            self.names.add(name)
            sending.start()
        return data

    def after_fork(self) -> None:
        """A forked worker has the definitions already, so none are sent unless a spawned one is alive too."""
        if self.names:
            self.names &= {child.name for child in multiprocessing.active_children()}
            if not self.names:
                sending.stop()


def watch_spawn(spawn: Any, folder: str, main: Callable[[], str | None] | None, has_earlier_runs: bool) -> None:
    """`main` gives the file that a worker runs first, if any. Without it, Python chooses."""
    if not isinstance(spawn.get_preparation_data, _Spawning):
        spawn.get_preparation_data = _Spawning(spawn.get_preparation_data)
    spawn.get_preparation_data.main = main
    spawn.get_preparation_data.has_earlier_runs = has_earlier_runs
    sending.store.parent = folder


def watch_pools(pool: Any) -> None:
    pools.guard(pool.Pool)


def begin_run(*_: Any) -> None:
    sending.forget()
    pools.failures.clear()
    if sending.store.folder and not multiprocessing.active_children():
        sending.store.empty()


def start_in_kernel(folder: str) -> None:
    from multiprocessing import pool, spawn

    if not isinstance(spawn.get_preparation_data, _Spawning):
        # `__file__` names the buffer, which a worker must not run.
        watch_spawn(spawn, folder, lambda: None, True)
        watch_pools(pool)
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        if shell:
            shell.events.register("pre_run_cell", begin_run)


def start_in_worker(outputs: list[Any]) -> None:
    from multiprocessing import spawn

    for number, output in enumerate(outputs, 1):
        descriptor = output.detach()
        os.dup2(descriptor, number)
        os.close(descriptor)
    receiving.worker = receiving.Worker()
    watch_spawn(spawn, "", None, False)
