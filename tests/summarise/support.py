"""A Chat Completions server on loopback that can misbehave, and a project to summarise."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cmem.catalog.refresh import refresh
from cmem.catalog.tables import Catalog
from cmem.model import Draft, Source
from cmem.record.recorder import Recorder
from cmem.store.home import Home
from cmem.summarise import calls as model_calls
from cmem.summarise import work as model_work


class Raw(NamedTuple):
    """A response as it goes on the wire."""

    status: int
    body: str = '{"error": {"message": "refused: marmalade"}}'
    type: str = "application/json"


def completion(content, finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    return Raw(200, json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]}))


def good_answer(material):
    if "draft" in material:
        return {"rule": "Run the linter before each commit."}
    numbers = [turn["turn"] for turn in material["turns"]]
    return {
        "topic": "Topic by the model",
        "turns": [{"turn": number, "title": f"Model title {number}", "type": "feature"} for number in numbers],
        "facts": [{"turn": numbers[0], "kind": "decision", "text": f"Chose quince{numbers[0]}.", "replaces": ""}],
    }


def by_schema(answer):
    """With the fields that the release's answer lacks: Claude Code holds an answer to the schema."""
    facts = [{name: fact[name] for name in ("turn", "kind", "text")} for fact in answer["facts"]]
    facts = [fact | {"importance": 3, "merges": [], "ends": []} for fact in facts]
    return answer | {"facts": facts, "handoff": {"goal": "", "outcome": [], "open": []}}


TRICKLE = object()


class Model:
    """`answer` is a Raw, an object or text for the model to say, TRICKLE, or a function from the material to one."""

    def __init__(self):
        self.answer = good_answer
        self.requests, self.headers, self.sizes = [], [], []
        self.closed = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(int(self.headers["Content-Length"]))
                model.headers.append(self.headers)
                model.sizes.append(len(data.decode()))
                model.requests.append(json.loads(data))
                with suppress(OSError):
                    self.reply(model.answer(model.materials[-1]) if callable(model.answer) else model.answer)

            def reply(self, answer):
                if answer is TRICKLE:
                    self.send_response(200)
                    self.end_headers()
                    while not model.closed.wait(0.05):
                        self.wfile.write(b"\n")
                    return
                if not isinstance(answer, Raw):
                    answer = completion(answer if isinstance(answer, str) else json.dumps(answer))
                self.send_response(answer.status if self.path == "/v1/chat/completions" else 404)
                self.send_header("Content-Type", answer.type)
                self.end_headers()
                self.wfile.write(answer.body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def materials(self):
        return [json.loads(request["messages"][-1]["content"]) for request in self.requests]

    @property
    def batches(self):
        return [[turn["turn"] for turn in material["turns"]] for material in self.materials]

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class Shop:
    """One session of one project. Each use opens the home afresh, as a new process would."""

    def __init__(self):
        self.count = 0
        self.session = ""

    @property
    def project(self):
        return Home().project("shop", create=True)

    def set(self, **settings):
        for name, value in settings.items():
            Home().config.set(name if name == "redact" else f"summary.{name}", value)

    def talk(self, count=1, prompt="", reply="", actions=()):
        recorder, drafts = Recorder(self.project, Source("claude", "one")), []
        for _ in range(count):
            self.count += 1
            said = prompt or f"Question {self.count} about marmalade", reply or f"Answer {self.count}."
            drafts.append(Draft(f"turn {self.count}", time.time() - 1000 + self.count, *said, tuple(actions)))
        recorder.record(drafts)
        self.session = recorder.session

    def summarise(self, ended=True, seconds=120):
        return model_work.summarise_due(self.project, self.session, ended=ended, deadline=time.monotonic() + seconds)

    @property
    def digest(self):
        refresh(project := self.project)
        return Catalog(project).digest(self.session)

    @property
    def summaries(self):
        return self.project.summaries(self.session)

    @property
    def problems(self):
        return "\n".join(model_calls.problems(Home()))
