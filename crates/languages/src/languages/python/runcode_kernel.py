"""What a Jupyter kernel needs in order to behave as a session does."""

from __future__ import annotations

import base64
import os
import sys

from runcode_project import enter_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def enter(namespace: dict[str, Any], file: str, folder: str) -> None:
    """Makes the cells that follow those of `file`, which is empty for a buffer that has none."""
    namespace["__file__"] = file or os.path.join(folder, "snippet.py")
    sys.argv[:] = [namespace["__file__"]]
    enter_project(namespace, folder, os.getcwd(), bool(file))


def encoded(answer: str) -> str:
    """IPython would break an answer into lines at its separators."""
    return base64.b64encode(answer.encode("utf-8", "backslashreplace")).decode()
