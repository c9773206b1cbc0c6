"""The four streaming protocols that the CLIs speak. Every answer reports the same token counts."""

import json
from dataclasses import dataclass

FRESH, CACHED, OUTPUT = 100, 40, 7


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict


def flatten(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


class Messages:
    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def entries(self, body):
        for content in (message["content"] for message in body["messages"] if message["role"] == "user"):
            for part in [{"text": content}] if isinstance(content, str) else content:
                is_result = part.get("type") == "tool_result"
                yield (
                    ("result", flatten(part.get("content"))) if is_result else ("user", part.get("text", ""))
                )

    def events(self, move, id, model):
        if isinstance(move, Call):
            block = {"type": "tool_use", "id": f"toolu_{id}", "name": move.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
        message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": model, "content": []}
        stop = {"stop_reason": "tool_use" if isinstance(move, Call) else "end_turn"}
        return [
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    def tools(self, body):
        """A tool in a namespace is named "namespace/tool"."""
        return [
            f"{tool['name']}/{inner['name']}" if inner else tool.get("name", "")
            for tool in body.get("tools", [])
            for inner in tool.get("tools", [None])
        ]

    def entries(self, body):
        for item in body["input"]:
            if item.get("role") == "user":
                yield "user", flatten(item["content"])
            elif item.get("type") == "function_call_output":
                yield "result", flatten(item["output"])

    def events(self, move, id, model):
        if isinstance(move, Call):
            namespace, _, name = move.name.rpartition("/")
            item = {"type": "function_call", "call_id": id, "name": name, "namespace": namespace or None}
            item["arguments"] = json.dumps(move.arguments)
        else:
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": move}],
            }
        usage = {"input_tokens": FRESH + CACHED, "input_tokens_details": {"cached_tokens": CACHED}}
        usage |= {"output_tokens": OUTPUT, "total_tokens": FRESH + CACHED + OUTPUT}
        return [
            {"type": "response.created", "response": {"id": id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": id, "model": model, "usage": usage}},
        ]


class Chat:
    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools", []) if "function" in tool]

    def entries(self, body):
        for message in body["messages"]:
            if kind := {"user": "user", "tool": "result"}.get(message["role"]):
                yield kind, flatten(message["content"])

    def events(self, move, id, model):
        delta, finish = {"content": move}, "stop"
        if isinstance(move, Call):
            function = {"name": move.name, "arguments": json.dumps(move.arguments)}
            delta = {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
            finish = "tool_calls"
        usage = {"prompt_tokens": FRESH + CACHED, "prompt_tokens_details": {"cached_tokens": CACHED}}
        usage |= {"completion_tokens": OUTPUT, "total_tokens": FRESH + CACHED + OUTPUT}
        chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": model}
        return [
            chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
            "[DONE]",
        ]


class Gemini:
    def tools(self, body):
        return [f["name"] for tool in body.get("tools", []) for f in tool.get("functionDeclarations", [])]

    def entries(self, body):
        for part in (part for turn in body["contents"] if turn["role"] == "user" for part in turn["parts"]):
            if "functionResponse" in part:
                yield "result", "\n".join(map(str, part["functionResponse"]["response"].values()))
            else:
                yield "user", part.get("text", "")

    def events(self, move, id, model):
        is_call = isinstance(move, Call)
        part = {"functionCall": {"name": move.name, "args": move.arguments}} if is_call else {"text": move}
        usage = {"promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED}
        usage |= {"candidatesTokenCount": OUTPUT, "totalTokenCount": FRESH + CACHED + OUTPUT}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"responseId": id, "candidates": [candidate], "usageMetadata": usage}]


def for_path(path):
    endings = {
        "/messages": Messages,
        "/responses": Responses,
        "/chat/completions": Chat,
        ":streamGenerateContent": Gemini,
    }
    return next((kind() for ending, kind in endings.items() if path.split("?")[0].endswith(ending)), None)
