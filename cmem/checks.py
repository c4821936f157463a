"""Which tests, linters and builds still failed when a session ended."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cmem.commands import as_check, commands_in, reports_failure
from cmem.model import Action, Failure
from cmem.quotations import shorten

Event = Sequence[str]
"""A check's command and why it failed, empty if it passed. Both are empty for a change to a file."""

_NO_VERDICT = (None, 124, 126, 127, 130, 137, 143)  # still running, not found, timed out or stopped
_NEVER_RAN = r"(?i)command not found|no module named \w+$|missing script|permission to use|no such file|no tests"
_TRIMMED = r"\| *(?:tail|head)\b[\w +-]*$"  # these do not fail, so a failure is of what they were fed
_AIMS = {"test": "test|jest|mocha|spec|tox|e2e", "types": "type|tsc|mypy|pyright", "lint": "lint|clippy|ruff|biome"}
_RUNS_ALL = r"^make$|^(?:make|just|npm|pnpm|yarn|bun) (?:\S+ )*(?:check|verify|ci)$"


def events(actions: Iterable[Action]) -> Iterator[Event]:
    for action in actions:
        if action.kind == "change" and not action.status:
            yield "", ""
        elif action.kind == "command" and action.status not in _NO_VERDICT:
            yield from _verdicts(action)


def _verdicts(action: Action) -> Iterator[Event]:
    commands = commands_in(re.sub(_TRIMMED, "", action.target) if action.status else action.target)
    checks, lines = list(filter(as_check, commands)), action.excerpt.splitlines()
    if not checks or not (action.status or lines):
        yield from ((check, "") for check in checks)
    elif reports := list(filter(reports_failure, lines)):
        yield " && ".join(checks), shorten("; ".join(reports), 200)
    # Without a report, the exit status is the check's only if no other command came after it.
    elif commands[-1] == checks[-1] and not re.search(_NEVER_RAN, action.excerpt):
        yield " && ".join(checks), shorten(lines[-1], 200) if lines else f"exit status {action.status}"


def failing(turns: Iterable[tuple[str, Iterable[Event]]]) -> list[Failure]:
    """From each turn's id and events, in order."""
    failures: list[Failure] = []
    for turn, happened in turns:
        for command, reason in happened:
            if not command:
                failures = [failure._replace(edited=True) for failure in failures]
                continue
            failures = [failure for failure in failures if not _repeats(command, failure)]
            if reason:
                failures.append(Failure(command, reason, turn))
    return failures


def _repeats(command: str, failure: Failure) -> bool:
    """Whether a command runs what failed: the same kind of check, on everything or on something that it names."""
    failed = [found[0] for found in map(as_check, failure.command.split(" && ")) if found]
    for runner, arguments in filter(None, map(as_check, command.split(" && "))):
        targets = [word.strip("\"'./") for word in arguments.split() if re.match(r"(?!-|run$).*[^\W\d]", word)]
        named = not targets or any(target in f"{failure.command} {failure.reason}" for target in targets)
        if named and (_aim(runner) in map(_aim, failed) or re.search(_RUNS_ALL, runner)):
            return True
    return False


def _aim(runner: str) -> str:
    return next((aim for aim, words in _AIMS.items() if re.search(words, runner)), "build")
