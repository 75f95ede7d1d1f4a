"""Records the variables of the frame that failed. src/trace/mod.rs describes the file."""

from __future__ import annotations

import types

from runcode_previews import Previews, record, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Container

MAX_VARIABLES = 50
# How long the forks for a `repr` may take together, in seconds.
_REPR_TIME = 0.5


def _variables(frame: types.FrameType) -> list[tuple[str, Any]]:
    """Of a module's variables, only the data that the code names counts."""
    found = [(name, value) for name, value in dict(frame.f_locals).items() if str(name).isidentifier()]
    if frame.f_locals is not frame.f_globals and frame.f_code.co_name != "<module>":
        return found
    found += [pair for pair in frame.f_globals.items() if pair[0] not in frame.f_locals]
    definitions = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)
    return [
        (name, value)
        for name, value in found
        if name in (*frame.f_code.co_names, *frame.f_code.co_varnames)
        and not name.startswith("__")
        and not issubclass(type(value), definitions)
    ]


def save(error: BaseException, files: Container[str], path: str) -> None:
    """Writes those of the innermost frame in one of the files."""
    frame, entry = None, error.__traceback__
    while entry:
        frame = entry.tb_frame if entry.tb_frame.f_code.co_filename in files else frame
        entry = entry.tb_next
    variables = _variables(frame)[:MAX_VARIABLES] if frame else []
    previews = Previews()

    def render() -> bytes:
        return b"".join(record(name, type_name(value), previews.of(value)) for name, value in variables)

    if variables:
        with open(path, "wb") as file:
            file.write(previews.complete(render, _REPR_TIME))
