"""A paid provider, played on loopback in OpenAI's and Anthropic's formats."""

import json
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Says:
    content: object
    finish: str = "stop"
    refusal: str | None = None
    prompt_tokens: int | None = None


@dataclass
class Fails:
    status: int
    message: str = "failed"
    headers: dict = field(default_factory=dict)


@dataclass
class Streams:
    """Raw parts of a stream, each sent as it is produced."""

    parts: Iterable[bytes]


def claim(quote, text=None, n=1, **more):
    said = {"n": n, "quote": quote, "text": text or quote}
    return said | {"dimension": "beliefs", "confidence": 0.9} | more


def turns_in(request):
    lines = map(json.loads, request["messages"][-1]["content"].split("\n"))
    return [each for each in lines if "n" in each]


def finding(*claims):
    """Answers with those of the claims whose quotes are in the request."""

    def answer(request):
        turns = turns_in(request)
        found = [c | {"n": t["n"]} for t in turns for c in claims if c["quote"] in t["person"]]
        return Says({"claims": found})

    return answer


class Provider(ThreadingHTTPServer):
    """`answer` maps a request's body to `Says`, `Fails`, `Streams` or raw bytes."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer, self.delay = finding(), 0
        self.requests, self.headers = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.headers.append({k.lower(): v for k, v in self.headers.items()})
        time.sleep(server.delay)
        if self.path.endswith("/embeddings"):
            return self._send(
                200,
                {"data": [_vector(*each) for each in enumerate(request["input"])]},
            )
        answer = server.answer(request)
        if isinstance(answer, Fails):
            said = {"message": answer.message}
            body = said if self.path.endswith("/converse") else {"error": said}
            return self._send(answer.status, body, answer.headers)
        if isinstance(answer, Streams):
            return self._stream(answer.parts)
        if isinstance(answer, bytes):
            return self._send(200, answer)
        text = answer.content if isinstance(answer.content, str) else json.dumps(answer.content)
        is_anthropic = self.path.endswith("/messages")
        if request.get("stream"):
            events = (_anthropic_events if is_anthropic else _openai_events)(answer, text)
            return self._send(200, "".join(events).encode(), {"Content-Type": "text/event-stream"})
        used = answer.prompt_tokens or len(json.dumps(request["messages"])) // 4, len(text) // 4
        return self._send(200, (_anthropic if is_anthropic else _openai)(answer, text, *used))

    def _stream(self, parts):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        with suppress(ConnectionError):
            self.end_headers()
            for part in parts:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(part), part))
            self.wfile.write(b"0\r\n\r\n")

    def _send(self, status, body, headers=None):
        # DeepSeek sends blank lines while it is busy.
        payload = body if isinstance(body, bytes) else b"\n\n" + json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | (headers or {})).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(payload)))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(payload)


def _vector(index, text):
    """Words with the same first four letters mean the same."""
    places = {zlib.crc32(word[:4].encode()) % 1536 for word in text.lower().split()}
    return {"index": index, "embedding": [float(each in places) for each in range(1536)]}


def _openai(answer, text, sent, received):
    message = {"role": "assistant", "content": text, "refusal": answer.refusal}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish}],
        "usage": {"prompt_tokens": sent, "completion_tokens": received},
    }


def _stop_reason(answer):
    reasons = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
    return "refusal" if answer.refusal else reasons.get(answer.finish, answer.finish)


def _anthropic(answer, text, sent, received):
    return {
        "content": [{"type": "text", "text": text}],
        "stop_reason": _stop_reason(answer),
        "usage": {"input_tokens": sent, "output_tokens": received},
    }


def _pieces(text):
    return (text[start : start + 7] for start in range(0, len(text), 7))


def _openai_events(answer, text):
    for piece in _pieces(text):
        yield f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'content': piece}}]})}\n\n"
    last = {"index": 0, "delta": {"refusal": answer.refusal}, "finish_reason": answer.finish}
    yield f"data: {json.dumps({'choices': [last]})}\n\n"
    yield "data: [DONE]\n\n"


def _anthropic_events(answer, text):
    def event(kind, **data):
        return f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n"

    usage = {"input_tokens": 1, "output_tokens": 1}
    yield event("message_start", message={"role": "assistant", "content": [], "usage": usage})
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for piece in _pieces(text):
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
    yield event("message_delta", delta={"stop_reason": _stop_reason(answer)}, usage=usage)
    yield event("message_stop")
