"""Stream a command's output by the message protocol: over_messages.py ADDRESS TOKEN_FILE COMMAND"""

import json
import socket
import sys
import time
from pathlib import Path

address, token_file, command = sys.argv[1:]
host, _, port = address.rpartition(":")
connection = socket.create_connection((host, int(port)))


def send(kind: str, **payload: str) -> None:
    message = {"id": kind, "type": kind, "timestamp": int(time.time()), "payload": payload}
    connection.sendall(json.dumps(message).encode() + b"\n")


send("auth", token=Path(token_file).read_text().strip())
send("command", command=command, stdin="")
for line in connection.makefile(encoding="utf-8"):
    reply = json.loads(line)
    payload = reply["payload"]
    if reply["type"] == "output":
        stream = sys.stdout if payload["stream"] == "stdout" else sys.stderr
        print(payload["data"], end="", file=stream, flush=True)
    elif reply["type"] in ("completion", "error"):
        sys.exit(payload.get("message"))
sys.exit("the server has gone")
