"""`cmem start`: run an agent with the brief, and record it. Whatever fails on our side, the agent still runs."""

import os
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cmem import agents, disk, settings
from cmem.agents.base import Agent, Launch, Plan
from cmem.brief import sources
from cmem.errors import CmemError, wants_traceback
from cmem.model import Draft, Source
from cmem.record import bookmarks, catch_up
from cmem.record.new_run import RunOptions, open_run
from cmem.state import due, log, runs
from cmem.store.home import Home, current_folder, folder_or_root
from cmem.store.project import ProjectStore
from cmem.terminal import relay
from cmem.tokens import estimate

PATIENCE = 2.0  # seconds for which the agent's start may wait on any one thing
_NOT_INHERITED = ("CMEM_RUN", "CMEM_CONTEXT_FILE", "CMEM_ABOUT")
Tell = Callable[[CmemError], None]


class Ended(NamedTuple):
    outcome: relay.Outcome
    sessions: list[str]  # those to report on
    private: bool = False


def default_command(home: Home, project: str | None) -> list[str]:
    from shutil import which

    chosen = ""
    with suppress(CmemError, OSError):  # told of when the run is opened
        chosen = home.settings["agent"]
        chosen = home.project(project).settings["agent"]
    if command := shlex.split(chosen) or [name for name in agents.NAMES if which(name)][:1]:
        return command
    raise relay.NotFound(
        f"no agent is on PATH; looked for {', '.join(agents.NAMES)}", "name one: cmem start -- COMMAND"
    )


def wrap(argv: list[str], options: RunOptions, tell: Tell) -> Ended:
    home = Home(PATIENCE)
    argv = argv or default_command(home, options.project)
    agent = agents.for_command(argv[0])
    if agent and not agent.converses(argv):
        env = os.environ | ({} if options.record else {"CMEM_PRIVATE": "1"})
        return Ended(relay.run(argv, env, on_start=lambda _: None, on_quiet=lambda: None), [])
    return _Wrapping(home, agent, options, tell).run_agent(argv)


class _Wrapping:
    def __init__(self, home: Home, agent: Agent | None, options: RunOptions, tell: Tell) -> None:
        self.home, self.agent, self.options, self._tell = home, agent, options, tell
        self._told: set[str] = set()
        with self._guard("catching up on earlier sessions"):
            catch_up.catch_up_all(home, lambda _: None, deadline=time.monotonic() + PATIENCE)
        self.folder = folder_or_root()
        name = agent.name if agent else runs.SCREEN
        self.run, self.project, fault = open_run(home, runs.WRAPPED, name, self.folder, options, self._warn)
        if fault:
            self._fault("running without memory", fault)
        self._outer = runs.read(home, os.environ.get("CMEM_RUN", ""))

    def _warn(self, message: str) -> None:
        self._tell(CmemError(message))

    def _fault(self, what: str, error: CmemError) -> None:
        if error.message not in self._told:
            self._told.add(error.message)
            self._tell(CmemError(f"{what}: {error.message}", error.hint))

    @contextmanager
    def _guard(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if wants_traceback(error):
                raise
            self._fault(what, log.write(self.home, "start", error))

    def run_agent(self, argv: list[str]) -> Ended:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        env |= {"CMEM_PRIVATE": "1"} if self.run.private else {}
        env |= {} if self.run.inject else {"CMEM_INJECT": "false"}
        plan, followed = Plan(argv), False
        with self._guard("this session is not followed, so `cmem import` would read it"):
            runs.hold(self.home, self.run)
            runtime = self.home.folders.runtime / self.run.id
            self.run = self.run._replace(litter=[str(runtime)])
            runs.save(self.home, self.run)
            followed, env["CMEM_RUN"] = True, self.run.id
            with self._guard("running without the brief"):
                plan = self._plan(argv, env, disk.make_folder(runtime))
        self._mark_outer()
        try:
            outcome = relay.run(
                plan.argv,
                {**env, **plan.env},
                fds=plan.fds,
                on_start=self._started,
                on_quiet=self._catch_up if followed and self.agent else lambda: None,
                on_turn=self._screen_turn if followed and not self.agent and not self.run.private else None,
            )
        except CmemError:
            with suppress(CmemError, OSError):
                runs.tidy(self.home, self.run)
            raise
        self._mark_outer()
        return self._finish(outcome) if followed else Ended(outcome, [])

    def _plan(self, argv: list[str], env: dict[str, str], runtime: Path) -> Plan:
        project, text = self.project, ""
        tools = bool(self.agent and project and project.settings["mcp"] and not settings.switched_off())
        if project and self.run.inject:
            with self._guard("running without the brief"):
                text = self._brief(project, tools)
        if self.agent:
            env |= {"CMEM_PROJECT": project.name} if project else {}
            plan = self.agent.launch(Launch(argv, env, self.folder, text, runtime, due.command(), tools))
        else:
            disk.replace(runtime / "brief.md", text.encode(), durable=False)
            plan = Plan(argv, {"CMEM_CONTEXT_FILE": str(runtime / "brief.md")})
        if plan.notice:
            self._warn(plan.notice)
        if not plan.briefed:  # for the start hook
            budget = {} if self.options.budget is None else {"CMEM_BUDGET": str(self.options.budget)}
            plan = plan._replace(env={**plan.env, **budget, "CMEM_ABOUT": self.options.about})
        self.run = self.run._replace(
            briefed=plan.briefed,
            spent=estimate(text) if plan.briefed else 0,
            tools=tools,
            told=bool(self._told),
            marks=plan.marks,
            litter=[*plan.litter, *self.run.litter],
        )
        runs.save(self.home, self.run)
        return plan

    def _brief(self, project: ProjectStore, tools: bool) -> str:
        brief = sources.brief(
            project,
            self.folder,
            budget=self.options.budget,
            about=self.options.about,
            cap=self.agent.brief_cap if self.agent else None,
            tools=tools,
            deadline=time.monotonic() + PATIENCE,
        )
        if brief.text:
            log.stamp(self.home, "injected", project.id)
        for problem in sources.notices(project):
            self._warn(problem)
        return brief.text

    def _mark_outer(self) -> None:
        """A screen recording around this run must not store what this one does, or withholds."""
        if self._outer and self._outer.agent == runs.SCREEN:
            with suppress(CmemError, OSError):
                runs.update(self.home, self._outer, lambda old: old._replace(nested=time.time()))

    def _started(self, pid: int) -> None:
        self.run = runs.update(self.home, self.run, lambda old: old._replace(pid=pid))

    def _catch_up(self) -> None:
        home = Home()
        catch_up.catch_up_run(home, self.run, lambda _: None)
        due.start_job(home)

    def _screen_turn(self, draft: Draft) -> None:
        from cmem.agents.turns import is_own_command

        home = Home()
        run = runs.read(home, self.run.id) or self.run
        if run.nested < draft.time < run.recorded_until and not is_own_command(draft.prompt):
            source = Source(runs.SCREEN, run.id, run.folder, run.started)
            catch_up.take(home, run, source, [draft._replace(origin=f"{run.id} {draft.origin}")])
            due.start_job(home)

    def _finish(self, outcome: relay.Outcome) -> Ended:
        skipped: list[str] = []
        run = None
        with self._guard("the session is not saved yet, and the next cmem command will try again"):
            run = catch_up.close(Home(PATIENCE), self.run, skipped.append)
        if not run:
            runs.remove_litter(runs.read(self.home, self.run.id) or self.run)
            return Ended(outcome, [])
        if not self.agent:  # a transcript was read again just now; a screen cannot be
            for problem in outcome.problems:
                self._fault("some turns were not recorded", problem)
        for message in skipped[:3]:
            self._warn(message)
        found = run.sessions or any(bookmarks.signature(path) for _, path, _ in run.transcripts)
        if self.agent and not run.private and not found:
            self._warn(f"no transcript of {self.agent.title} turned up, so nothing was recorded")
        elif not self.agent and not run.private and not outcome.on_terminal and os.isatty(2):  # not into a script's log
            self._warn("nothing was recorded: a program that is no known agent is recorded only on a terminal")
        wholly = run.recorded_until <= run.started
        return Ended(outcome, [] if wholly else run.sessions, wholly)


def detach(options: RunOptions, tell: Tell) -> tuple[runs.Run, ProjectStore]:
    """Record the agents that are launched in this folder from now on, until `stop`."""
    home, folder = Home(), current_folder()
    for run in runs.all_open(home):
        if run.kind == runs.DETACHED and run.folder == os.path.realpath(folder):
            catch_up.close(home, run, lambda _: None)
    run, project, fault = open_run(home, runs.DETACHED, "", folder, options, lambda message: tell(CmemError(message)))
    if not project:
        raise fault or AssertionError
    runs.save(home, run)
    return run, project
