"""Runs the fragment in this folder as the main module."""

from __future__ import annotations

import os
import sys

import runcode_fragment as fragment
from runcode_fragment import HERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main(namespace: dict[str, Any]) -> None:
    """A copy of the fragment has set `runcode_job`."""
    own = (HERE, os.path.realpath(HERE))
    sys.path[:] = [entry for entry in sys.path if entry not in own]
    copy = namespace.pop("runcode_job", None)
    stands_by = not copy and os.path.exists(os.path.join(HERE, "runcode_standby"))
    if stands_by:
        fragment.warm_up()
        os.read(0, 1)
    if copy:
        text, name, itself, folder, cwd, in_file, may_fail = copy
    else:
        with open(os.path.join(HERE, "runcode_job"), encoding="utf-8", newline="") as file:
            name, source, itself, folder, cwd = file.read().split("\x1f")[:5]
        with open(source, encoding="utf-8", newline="") as file:
            text, in_file = file.read(), itself != source

    namespace.update(__file__=itself, __doc__=None)
    sys.argv[0] = itself
    fragment.enter_project(namespace, folder, cwd, in_file, text)
    # A selection that only starts its own file would go on doing so for ever.
    fragment.copies.by_name = not (copy and in_file)
    figures = fragment.Figures(os.path.join(HERE, "images"))
    if namespace["__name__"] != "__main__":
        try:
            fragment.run(fragment.compile_fragment(text, name), namespace)
        except Exception:
            if not (copy and may_fail):
                raise
        return

    process, value = os.getpid(), None
    if not copy and os.path.exists(os.path.join(HERE, "runcode_trace")):
        fragment.traces_next = True
        # The first to be registered is called last, after the code's threads and its own handlers.
        __import__("atexit").register(fragment.tracer().finish)
    try:
        value = fragment.run(fragment.compile_fragment(text, name), namespace)
        shown = fragment.describe(value)
        if shown is not None and not copy and os.getpid() == process:
            with open(os.path.join(HERE, "value"), "w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(shown)
    except SystemExit:
        raise
    except BaseException as error:
        fragment.print_error(error)
        if not copy and os.getpid() == process:
            fragment.save_locals(error)
        # The interpreter still chooses how to exit, which after Ctrl-C is by the signal.
        sys.excepthook = lambda *_: None
        raise
    finally:
        if os.getpid() == process and stands_by:
            fragment.exit_quickly(sys.exc_info()[1])
        elif os.getpid() == process:
            figures.save(value)
