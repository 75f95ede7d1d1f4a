"""Run a command over HTTP: over_http.py ADDRESS TOKEN_FILE COMMAND"""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path

address, token_file, command = sys.argv[1:]
token = Path(token_file).read_text().strip()

connection = HTTPConnection(address)
connection.request("POST", "/execute", json.dumps({"command": command}), {"Authorization": f"Bearer {token}"})
result = json.load(connection.getresponse())

print(result.get("stdout", ""), end="")
print(result.get("stderr", ""), end="", file=sys.stderr)
sys.exit(result.get("error"))
