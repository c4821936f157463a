"""`start` and `stop`."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from cmem import agents
from cmem.capture import relay, wrapper
from cmem.capture.opening import Wishes
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError, explain
from cmem.model import short
from cmem.store.home import Home
from cmem.store.projects import valid_name

if TYPE_CHECKING:
    from cmem.upkeep.report import SessionReport

_REPORTED_FACTS = 6
_REPORT_WAIT = 3.0


def start(
    command: Annotated[list[str] | None, typer.Argument(metavar="[--] [COMMAND...]", show_default=False)] = None,
    project: common.Project = None,
    no_record: Annotated[bool, typer.Option("--no-record", help="Keep this session out of the memory.")] = False,
    no_inject: Annotated[bool, typer.Option("--no-inject", help="Give the agent no brief and no recall.")] = False,
    budget: Annotated[int | None, typer.Option(min=0, metavar="N", help="Tokens for the brief.")] = None,
    about: Annotated[str, typer.Option(metavar="TEXT", help="Add what matches this to the brief.")] = "",
    detach: Annotated[bool, typer.Option("--detach", help="Return now, and record agents here until `stop`.")] = False,
) -> None:
    """Run an agent with the brief, and record it.

    \b
      cmem start --project shop
      cmem start claude --resume
      cmem start --no-record -- codex

    Without a command it runs the `agent` setting, else the first known agent on PATH. Any other program is recorded
    from the screen, and finds the brief in the file that CMEM_CONTEXT_FILE names.
    """
    name = os.environ.get("CMEM_PROJECT") if project is None else project
    if project is not None or name:
        valid_name(name or "")
    wishes = Wishes(project, not no_record, not no_inject, budget, about)
    if detach:
        if command or budget is not None or about:
            raise UsageError("--detach takes no command, --budget or --about", "launch the agent as usual afterwards")
        _detach(wishes)
        return
    ended = wrapper.wrap(command or [], wishes, output.tell)
    try:
        with suppress(KeyboardInterrupt):
            _after(ended)
    except Exception as error:
        output.tell(explain(error))
    relay.finish(ended.outcome)


def _after(ended: wrapper.Ended) -> None:
    """A script's stderr gets warnings only."""
    from cmem.upkeep.report import reports

    made = reports(Home(wrapper.PATIENCE), ended.sessions, time.monotonic() + _REPORT_WAIT)
    if output.is_terminal(sys.stderr):
        if ended.private:
            output.aside("cmem: this session was not recorded")
        for report in made:
            _print_report(report, output.aside, output.width(sys.stderr))


def _detach(wishes: Wishes) -> None:
    run, project = wrapper.detach(wishes, output.tell)
    doing = "Keeping private" if run.private else f"Recording into {project.name}"
    output.say(f"{doing} the agents launched in {run.folder}, until `cmem stop`.")
    if run.inject and not os.environ.get("CMEM_SHELL") and not any(map(_hooked, agents.NAMES)):
        output.hint("They will get no brief. For that, run `cmem install claude` once (or name your agent),")
        output.hint('or put eval "$(cmem init bash --wrap claude)" in your shell\'s start-up file.')


def _hooked(name: str) -> bool:
    with suppress(CmemError, OSError):
        return agents.named(name).installed(os.environ) is not None
    return False


def stop(
    identifier: Annotated[str | None, typer.Argument(metavar="[ID]", show_default=False)] = None,
    project: common.Project = None,
    discard: Annotated[bool, typer.Option("--discard", help="Forget the session.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """End the recording, never the agent, and print the session's report.

    \b
      cmem stop
      cmem stop --discard

    With nothing open it takes the last session. With several open it needs an id, which `cmem status` shows.
    """
    from cmem.upkeep import forget, report
    from cmem.upkeep.reading import Target

    home = common.caught_up()
    chosen = report.choose(home.project(project), identifier, anywhere=project is None)
    sessions = [chosen.id] if isinstance(chosen, Target) else report.stop(home, chosen, output.warn)
    if discard and not isinstance(chosen, Target):
        report.withhold(home, chosen)
    made = report.reports(home, sessions)
    if discard:
        forget.forget(home, [Target(each.project, "session", each.session.id, each.session.id) for each in made])
    if as_json:
        output.as_json({"discarded": discard, "sessions": [_fields(each, discard) for each in made]})
    elif not made:
        print("Stopped. Nothing was recorded.")
    for each in made * (not as_json):
        if discard:
            turns = output.count(each.session.turns, "turn")
            output.say(f"Forgot session {short(each.session.id)} of {each.project.name}: {turns}.")
        else:
            _print_report(each, print, output.width())


def _fields(report: "SessionReport", discarded: bool) -> dict[str, object]:
    session = report.session
    fields = {"id": short(session.id), "project": report.project.name, "source": session.source, "turns": session.turns}
    facts = [{"id": short(fact.id), "kind": fact.kind, "text": fact.text} for fact in report.facts]
    rules = [short(rule.id) for rule in report.rules]
    return fields | ({} if discarded else {"topic": session.topic, "facts": facts, "rules": rules})


def _print_report(report: "SessionReport", write: Callable[[str], None], width: int) -> None:
    session = report.session
    heading = f"cmem: {output.count(session.turns, 'turn')} in {report.project.name}, session {short(session.id)}"
    lines = [session.topic] if session.topic else []
    weightiest = sorted(report.facts, key=lambda fact: (fact.kind not in ("next", "blocker"), -fact.weight))
    lines += [f"{fact.kind}: {fact.text}" for fact in report.facts if fact in weightiest[:_REPORTED_FACTS]]
    if len(report.facts) > _REPORTED_FACTS:
        lines.append(f"and {len(report.facts) - _REPORTED_FACTS} more: cmem show {short(session.id)}")
    lines += [f"a rule to consider with `cmem rules`: {rule.text}" for rule in report.rules]
    write("\n".join([output.fit(heading, width), *(f"  {output.fit(line, width - 2)}" for line in lines)]))
