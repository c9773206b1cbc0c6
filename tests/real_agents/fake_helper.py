"""Stands in for `forge-agent` and its aliases, and records each call in the mailbox."""

import json
import os
import sys
from pathlib import Path

mailbox = Path(os.environ["FORGE_MAILBOX"])


def record(**call):
    with (mailbox / "calls.jsonl").open("a") as file:
        file.write(json.dumps(call) + "\n")


def hook(event, payload=None):
    record(hook=event, payload=json.loads(payload or sys.stdin.read()))
    feedback = mailbox / "feedback"
    if event == "stop" and feedback.exists():
        print(json.dumps({"decision": "block", "reason": feedback.read_text()}))
        feedback.unlink()


def serve_mcp():
    for request in map(json.loads, sys.stdin):
        version = (request.get("params") or {}).get("protocolVersion")
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "forge", "version": "1"}}
        tool = {
            "name": "recall",
            "description": "Recall",
            "inputSchema": {"type": "object", "properties": {}},
        }
        result = {
            "initialize": about | {"protocolVersion": version},
            "tools/list": {"tools": [tool]},
            "tools/call": {
                "content": [{"type": "text", "text": f"recalled for {os.environ['SWARMFORGE_ROLE']}"}]
            },
        }.get(request.get("method"))
        if "id" in request:
            answer = (
                {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            )
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)


if sys.argv[1:2] == ["hook"]:
    hook(*sys.argv[2:])
elif sys.argv[1:2] == ["mcp"]:
    serve_mcp()
else:
    record(helper=Path(sys.argv[0]).name)
    print(f"helper ran for {os.environ['SWARMFORGE_ROLE']}")
