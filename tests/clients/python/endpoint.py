"""A scripted model on loopback. It speaks chat completions and responses, streamed or not.

Like many real ones, it gives every call the id `call_0`.
"""

import http.server
import json
import threading


def calls(*arguments, tool="bash", **fields):
    """A message with a call for each of `arguments`, which are objects or the text of one."""
    texts = [value if isinstance(value, str) else json.dumps(value) for value in arguments]
    return {"content": None, **fields, "tool_calls": [
        {"id": "call_0", "type": "function", "function": {"name": tool, "arguments": text}}
        for text in texts]}


def says(text):
    return {"content": text}


def _completion(message, stream):
    head = {"id": "c", "created": 0, "model": "scripted"}
    if not stream:
        message = {"role": "assistant", **message} if isinstance(message, dict) else message
        return {**head, "choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
    deltas = [{"content": message["content"]}, *(
        {"tool_calls": [{"index": index, **call}]}
        for index, call in enumerate(message.get("tool_calls", ())))]
    return [{**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]


def _response(message, stream, number):
    items = [{"type": "function_call", "call_id": call["id"], **call["function"]}
             for call in message.get("tool_calls", ())]
    items = items or [{"type": "message", "role": "assistant", "status": "completed", "content": [
        {"type": "output_text", "text": message["content"], "annotations": []}]}]
    items = [{"id": f"item_{number}_{index}", **item} for index, item in enumerate(items)]
    response = {"id": f"response_{number}", "created_at": 0, "model": "scripted", "output": items}
    if not stream:
        return response
    return [*({"type": f"response.output_item.{step}", "output_index": index, "item": item}
              for index, item in enumerate(items) for step in ("added", "done")),
            {"type": "response.completed", "response": response}]


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        requests, script = self.server.requests, self.server.script
        requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
        if not script:
            return self.send_error(503)
        stream = body.get("stream")
        reply = (_response(script.pop(0), stream, len(requests)) if self.path == "/v1/responses"
                 else _completion(script.pop(0), stream))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
        self.end_headers()
        for part in reply if stream else [reply]:
            text = json.dumps(part)
            self.wfile.write((f"data: {text}\n\n" if stream else text).encode())

    def log_message(self, *_):
        pass


class Endpoint(http.server.HTTPServer):
    """Answers with the messages in `script`, and keeps what it was sent. It ends with `test`."""

    def __init__(self, test, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = list(script)
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def told(self, role):
        """The contents of the last request's messages in that role."""
        messages = self.requests[-1].get("messages") or self.requests[-1]["input"]
        return [each.get("content", each.get("output")) for each in messages
                if each.get("role", "tool" if "output" in each else None) == role]
