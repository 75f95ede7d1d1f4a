"""The link to the engine for a session on another machine, where replies and pictures travel in the output."""

from __future__ import annotations

import os

from runcode_fragment import HERE

# A write of up to this size is never mixed with another's. It leaves room for the marks.
_PIECE = 400 if os.uname().sysname == "Darwin" else 4000


class FarLink:
    def __init__(self, mark: str) -> None:
        self._mark = b"\x1e" + mark.encode() + b" "
        self._requests = open(os.path.join(HERE, "runcode_requests"), "rb")  # noqa: SIM115
        self._outputs = [os.dup(1), os.dup(2)]

    def receive(self, size: int) -> bytes:
        return self._requests.read(size)

    def take_pipes(self, names: list[str]) -> list[int]:
        input_pipe = [os.open(os.path.join(HERE, names[0]), os.O_RDONLY)] if names[0] else []
        return input_pipe + [os.dup(output) for output in self._outputs]

    def _send_file(self, kind: bytes, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            end = b"more\n" if start + _PIECE < len(data) else b"sent\n"
            piece = data[start : start + _PIECE]
            os.write(self._outputs[0], self._mark + kind + b"\n" + piece + self._mark + end)

    def send(self, reply: bytes) -> None:
        if reply.startswith(b"drew\0"):
            folder = os.path.join(HERE, "images")
            for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
                with open(os.path.join(folder, name), "rb") as picture:
                    self._send_file(b"image", picture.read())
        os.write(self._outputs[1], self._mark + b"flushed\n")
        self._send_file(b"value", reply)
