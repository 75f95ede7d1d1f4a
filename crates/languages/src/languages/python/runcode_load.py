"""Makes modules of the parts that serve workers and kernels. They come as text, as those have no files."""

from __future__ import annotations

import sys


def load(sources: dict[str, str], *names: str) -> None:
    for name in names:
        if name not in sys.modules:
            module = type(sys)(name)
            exec(compile(sources[name], "<workers>", "exec"), vars(module))
            sys.modules[name] = module


def load_workers(sources: dict[str, str]) -> object:
    """Gives the module `runcode_workers`."""
    names = ("runcode_receiving", "runcode_sending", "runcode_pools", "runcode_workers")
    load(sources, *names)
    workers = sys.modules["runcode_workers"]
    workers.sources.update({name: sources[name] for name in ("runcode_load", *names)})
    return workers
