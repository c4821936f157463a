"""A turn's actions, from Codex's tool calls and from the events that tell of the same calls under the same ids."""

import re
import shlex
from typing import Any

from cmem.agents.payload import mapping, mappings, parsed, string
from cmem.agents.turns import TurnBuilder, patched, text_of
from cmem.model import Json

# These only steer other calls or keep Codex's own notes.
_HOUSEKEEPING = ("exec", "wait", "wait_agent", "close_agent", "write_stdin", "update_plan")
_EXIT = r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})"


class Actions:
    def __init__(self, turn: TurnBuilder) -> None:
        self._turn = turn
        self._kinds: dict[str, str] = {}  # of the calls begun
        self._questions: dict[str, list[Json]] = {}  # of the calls that wait for the user

    def take(self, kind: str, body: Json) -> bool:
        """Note a line if it tells of an action. True if it begins one."""
        call = string(body.get("call_id")) or string(body.get("id"))
        failed = int(body.get("status") in ("failed", "declined") or body.get("success") is False)
        if kind in ("function_call", "custom_tool_call", "local_shell_call", "tool_call"):
            self._turn.go_on(speaking=False)
            self._begin(call, *_intent(body))
            if body.get("name") == "update_plan":
                self._turn.list_steps(mapping(parsed(body.get("arguments"))).get("plan"))
            elif body.get("name") == "request_user_input":
                self._questions[call] = mappings(mapping(parsed(body.get("arguments"))).get("questions"))
            return True
        if kind in ("function_call_output", "custom_tool_call_output", "tool_result"):
            self._answer(self._questions.pop(call, []), body.get("output"))
            status, output = _outcome(body.get("output", body.get("result")))
            if status is None and self._kinds.get(call) in ("change", "read", "tool"):
                status = int(self._kinds[call] == "change" and "Success" not in output)
            if status is not None:  # else the command still runs, and an event will tell how it ended
                self._turn.finish(call, status, output)
        elif kind in ("CommandExecution", "exec_command_end"):
            status = body["exit_code"] if isinstance(body.get("exit_code"), int) else failed
            self._begin(call, "command", [_command_line(body.get("command"))])
            self._turn.finish(call, status, string(body.get("aggregated_output")) or string(body.get("stderr")))
            for step in mappings(body.get("parsed_cmd")):
                if step.get("type") == "read" and not status:
                    self._turn.act("read", string(step.get("path")) or string(step.get("name")))
        elif kind in ("FileChange", "patch_apply_end"):
            self._begin(call, "change", list(mapping(body.get("changes"))))
            self._turn.finish(call, failed, string(body.get("stderr")))
        elif kind in ("McpToolCall", "mcp_tool_call_end"):
            tool = mapping(body.get("invocation", body))
            self._begin(call, "tool", [f"mcp__{string(tool.get('server'))}__{string(tool.get('tool'))}"])
            error = string(mapping(body.get("error")).get("message")) or string(mapping(body.get("result")).get("Err"))
            self._turn.finish(call, int(bool(failed or error)), error)
        return False

    def _answer(self, questions: list[Json], output: Any) -> None:
        for question in questions:
            answers = mapping(mapping(parsed(output)).get("answers"))
            given = mapping(answers.get(string(question.get("id")))).get("answers")
            if isinstance(given, list) and not (question.get("isSecret") or question.get("is_secret")):
                self._turn.answer(
                    question, [string(each).removeprefix("user_note: ") for each in given if string(each)]
                )

    def _begin(self, call: str, kind: str, targets: list[str]) -> None:
        if targets and not (call and call in self._kinds):
            self._kinds[call] = kind
            for target in targets:
                self._turn.start(call, kind, target)


def _intent(call: Json) -> tuple[str, list[str]]:
    name = string(call.get("name")) or string(mapping(call.get("function")).get("name"))
    raw = call.get("arguments") or call.get("input") or call.get("action")
    arguments = mapping(parsed(raw))
    namespace = string(call.get("namespace"))
    if namespace.startswith("mcp"):
        name = f"{namespace.rstrip('_')}__{name}"
    if name in _HOUSEKEEPING:
        return "tool", []
    if name.startswith("mcp") or "__" in name:
        return "tool", [name]
    command = _command_line(arguments.get("cmd") or arguments.get("command"))
    if name == "apply_patch" or re.search(r"(?m)(?:^|&& *)apply_patch\b", command):
        patch = command or string(arguments.get("input")) or string(raw)
        return "change", patched(patch)
    if command:
        return "command", [command]
    if name in ("view_image", "read_file"):
        return "read", [string(arguments.get("path")) or string(arguments.get("file_path"))]
    return "tool", [name]


def _command_line(command: Any) -> str:
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def _outcome(output: Any) -> tuple[int | None, str]:
    """The exit status, where the output tells it, and the text."""
    fields = mapping(parsed(output))
    code = mapping(fields.get("metadata")).get("exit_code", fields.get("exitCode"))
    if isinstance(code, int):
        return code, string(fields.get("output")) or string(fields.get("stderr"))
    text = text_of(output) or string(fields.get("content"))
    head, marker, rest = text.partition("Output:\n")
    found = re.search(_EXIT, head) if marker else None
    return (int(found[1]), rest) if found else (None, text)
