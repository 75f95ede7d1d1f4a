"""Keeps what matplotlib draws."""

from __future__ import annotations

import os
import sys

from runcode_fragment import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Keeps a loop that plots forever from filling the disk.
MAX_FIGURES = 100


class Figures:
    """Turns matplotlib's figures into PNG files in `folder`, instead of windows."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.count = 0
        self._pyplot: Any = None
        when_imported("matplotlib.pyplot", self._take_over)

    def _take_over(self, pyplot: Any) -> None:
        self._pyplot = pyplot
        switch = pyplot.switch_backend

        def switch_backend(backend: Any) -> None:
            switch(backend if str(backend).lower() in ("cairo", "pdf", "pgf", "ps", "svg") else "agg")

        def show(*_: Any, block: bool | None = None, **__: Any) -> None:
            # Save only on a blocking `show`. After any other, the code may go on drawing in the
            # figure.
            if block or (block is None and not pyplot.isinteractive()):
                self.save()

        switch_backend(dict.get(pyplot.rcParams, "backend"))
        pyplot.switch_backend, pyplot.show = switch_backend, show
        pyplot.Figure.show = pyplot.Figure.waitforbuttonpress = lambda *_, **__: None
        pyplot.Figure.ginput = lambda *_, **__: []

    def is_figure(self, value: Any) -> bool:
        return isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ()))

    def save(self, value: Any = None) -> None:
        """Saves and closes the open figures, and `value` if it is a figure."""
        pyplot = self._pyplot
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
        if self.is_figure(value) and value not in figures:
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
