"""Whether an earlier turn met the same error as a command has now, and what was done before that command passed."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from cmem.brief.episodes import Step, topic
from cmem.commands import as_check, commands_in
from cmem.model import Action
from cmem.text import fold, pattern

_TURNS = 4  # within which the command must pass, for what came between to be its fix
# What differs between two runs that fail alike: places in a file, addresses, times and scratch paths.
_INCIDENTAL = (
    r"(?:\bline |(?<=[a-z]):)\d+(?::\d+)?|\(\d+,\d+\)|\b0x[0-9a-f]+"
    r"|\b\d+(?:\.\d+)? ?m?s\b|\S*\d\d:\d\d:\d\d\S*|/tmp/\S+"
)
_TALLY = r"\d+ (?:\w+ )?(?:failed|failing|passed|errors?|problems?)\b|exit(?:ed)? (?:with )?(?:code|status)|\*\*\* \["
_LOOKS = "cd ls cat head tail grep rg find echo sed awk wc pwd which sleep true tee sort git"


class Fix(NamedTuple):
    step: Step  # in which the command passed, or the last before it that changed anything
    command: str
    changed: list[str]
    ran: list[str]


def signature(excerpt: str) -> frozenset[str]:
    """The lines that tell one error from another. "1 failed" does not."""
    lines = (line for line in fold(excerpt).splitlines() if not pattern(_TALLY).search(line))
    plain = (" ".join(pattern(_INCIDENTAL).sub(" ", line).split()) for line in lines)
    return frozenset(line for line in plain if len(topic(line)) > 1)


def overcome(steps: Iterable[Step], error: frozenset[str]) -> Fix | None:
    """`steps` starts with the turn that may have met the error."""
    failed: list[str] = []
    done: list[tuple[Step, Action]] = []
    for number, step in enumerate(islice(steps, _TURNS)):
        if number and not failed:
            break
        for action in step.turn.actions:
            work = _work(action)
            if work and action.excerpt and signature(action.excerpt) == error:
                failed, done = work, []  # whatever was tried until now did not help
            elif failed and action.status == 0 and not action.excerpt and set(failed) <= set(_commands(action)):
                before = _commands(action)[: _commands(action).index(failed[0])]
                changed = [each.target for _, each in done if each.kind == "change"]
                ran = [*(command for _, each in done for command in _commands(each)), *before]
                ran = [command for command in ran if not as_check(command)]
                if changed or ran:  # else it passed by luck
                    last = done[-1][0] if done else step
                    return Fix(last, " && ".join(failed), list(dict.fromkeys(changed)), list(dict.fromkeys(ran)))
                failed = []
            elif failed and not action.status and (action.kind == "change" or any(not as_check(e) for e in work)):
                done.append((step, action))
    return None


def _commands(action: Action) -> list[str]:
    """Without those that only look around."""
    found = commands_in(action.target) if action.kind == "command" else []
    return [each for each in found if each.split()[0] not in _LOOKS.split() or each.startswith("sed -i")]


def _work(action: Action) -> list[str]:
    """What a command line is run for: its checks, if it has any."""
    commands = _commands(action)
    return list(filter(as_check, commands)) or commands
