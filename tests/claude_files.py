"""Claude Code transcripts and hook events, written as the real program writes them."""

import json
import time
import uuid
from datetime import UTC, datetime


class Conversation:
    def __init__(self, machine, folder=None, source=None):
        self.machine = machine
        self.folder = folder or machine.folder
        self.source = source or str(uuid.uuid4())
        self.path = machine.home / ".claude" / "projects" / "-shop" / f"{self.source}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.lines = []

    def line(self, kind, message, at=None, **fields):
        stamp = datetime.fromtimestamp(at or time.time(), UTC).isoformat().replace("+00:00", "Z")
        line = {"type": kind, "message": message, "uuid": str(uuid.uuid4()), "timestamp": stamp, **fields}
        line |= {"parentUuid": self.lines[-1]["uuid"] if self.lines else None, "isSidechain": False}
        self.write(line | {"cwd": str(self.folder), "version": "2.1.358", "gitBranch": "main"})

    def write(self, line):
        self.lines.append(line)
        with self.path.open("a") as file:
            print(json.dumps(line | {"sessionId": self.source}), file=file)

    def ask(self, prompt, at=None):
        self.line("user", {"role": "user", "content": prompt}, at, origin={"kind": "human"}, promptSource="typed")

    def answer(self, reply, at=None):
        content = [{"type": "text", "text": reply}]
        message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content, "stop_reason": "end_turn"}
        self.line("assistant", message, at)

    def turn(self, prompt, reply="Done.", at=None):
        self.ask(prompt, at)
        self.answer(reply, at)
        return self

    def fork(self):
        other = Conversation(self.machine, self.folder)
        for line in self.lines:
            other.write(line)
        return other

    def event(self, name, **fields):
        common = {"session_id": self.source, "transcript_path": str(self.path), "cwd": str(self.folder)}
        return json.dumps({**common, "hook_event_name": name, **fields})

    def hook(self, name, env=None, **fields):
        """The hook's answer."""
        done = self.machine.run("hook", "claude", stdin=self.event(name, **fields), env=env)
        return json.loads(done.stdout or "{}")

    def injected(self, name="SessionStart", env=None, **fields):
        fields = fields or {"source": "startup"}
        return self.hook(name, env, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def hooked_turn(self, prompt, reply="Done.", env=None):
        self.turn(prompt, reply)
        return self.hook("Stop", env, last_assistant_message=reply)
