"""Sets up `sys.path` and `__package__` as a file in the project would have them."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Iterator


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
    # A session has no text yet, so assume that its code will have a relative import.
    needed = dots if text is not None else min(1, to_base)
    in_sources = [to_base] if above[to_base] == sources and (regular or needed) else []
    depths = [*reversed(named), *in_sources, regular, *reversed(marked), to_base, min(needed, len(above) - 1)]
    depth = next((depth for depth in depths if depth >= max(needed, regular)), regular)
    # Without a relative import, a script that is in no package must not think that it is.
    return [above[depth] if regular or needed else folder, above[depth], above[regular]]


def _module_names(folder: str) -> set[str]:
    return {os.path.splitext(entry)[0] for entry in os.listdir(folder)}


def _standard_names() -> set[str]:
    if hasattr(sys, "stdlib_module_names"):
        return set(sys.stdlib_module_names)
    return _module_names(os.path.dirname(os.__file__)) - {"__pycache__", "test"}


def enter_project(namespace: dict[str, Any], folder: str, cwd: str, in_file: bool, text: str | None = None) -> None:
    """Lets `text` import what a file in `folder` could: its siblings, its package, `src/` and the working folder."""
    is_new = folder not in sys.path
    if is_new:
        sys.path.insert(0, folder)
    tops = _package_tops(folder, cwd, text) if in_file else [folder]
    package = folder[len(tops[0]) :].strip(os.sep).replace(os.sep, ".")
    namespace["__package__"] = package or None
    # A package's own `types.py` must not hide the standard one.
    if is_new and package and not _standard_names().isdisjoint(_module_names(folder)):
        sys.path.append(sys.path.pop(0))
    add_sources(folder, cwd, tops)
