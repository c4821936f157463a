"""`cmem hook AGENT`. It exits 0 on any input and any fault, by a deadline of its own: agents read 2 as "block"."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from cmem import agents, disk, settings
from cmem.agents.base import Agent, Event
from cmem.errors import CmemError, wants_traceback
from cmem.model import Draft, Source, Transcript, make_id
from cmem.record import bookmarks, catch_up
from cmem.record.new_run import RunOptions, open_run
from cmem.state import due, log, runs
from cmem.state.runs import Run
from cmem.store.cache import Cache
from cmem.store.home import Home
from cmem.store.sessions import session_id
from cmem.text import clean

DEADLINE = 6.0
_LOCK_WAIT = 1.0
_FLUSH_WAIT = 0.6  # for the last reply to reach the transcript
_LARGEST_EVENT = 64 << 20
_PROMPT_AGE = 10  # seconds by which a prompt may be older than the hook that it fires
_ACTIVE_STEP = 60  # seconds between notes that a session is still active


def main(arguments: list[str], began: float) -> NoReturn:
    # Everything that a hook writes is atomic or repeatable, so it can simply leave.
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.setitimer(signal.ITIMER_REAL, DEADLINE)
    try:
        if not os.environ.get("CMEM_SUMMARISER"):
            agent = agents.named(arguments[0] if arguments else "")
            payload = json.loads(sys.stdin.buffer.read(_LARGEST_EVENT), strict=False)
            event = agent.event(payload, os.environ) if isinstance(payload, dict) else Event("other")
            if event.kind != "other" and (event.source or event.transcript):
                disk.write_all(1, _Hook(agent, event, began).answer().encode("utf-8", "replace"))
    except BaseException as error:
        with suppress(BaseException):
            told = log.write(Home(), "hook", error)
            if os.environ.get("CMEM_DEBUG"):
                sys.excepthook(*sys.exc_info())
            elif isinstance(error, CmemError):
                print(f"cmem: {told.message}", file=sys.stderr, flush=True)
    os._exit(0)


class _Hook:
    def __init__(self, agent: Agent, event: Event, began: float) -> None:
        self.agent = agent
        self.began = began
        if event.transcript and os.path.isdir(event.transcript.path):  # it would keep its run open for good
            event = event._replace(transcript=None)
        self.event = event._replace(prompt=clean(event.prompt), folder=event.folder or os.getcwd())
        self.home = Home(_LOCK_WAIT)
        self.source = Source(agent.name, clean(event.source)[:200] or str(event.transcript), self.event.folder)
        self.session = session_id(self.source)
        self.faults: list[CmemError] = []
        self.notices: list[str] = []

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if wants_traceback(error):
                raise
            self.faults.append(log.write(self.home, "hook", error))

    def answer(self) -> str:
        run, context, kind = self._run(), "", self.event.kind
        with self._guard():
            run = self._follow(run)
        with self._guard():
            self._record(run)
        if kind in ("start", "prompt") and run.inject and not settings.switched_off():
            with self._guard():
                context = self._inject(run)
        if kind != "prompt":
            with self._guard():
                due.start_job(self.home)
        return self.agent.answer(self.event, context, self._notice(run))

    def _run(self) -> Run:
        """The wrapper's run, unless this is some other agent started from inside it; else this session's own."""
        home, event = self.home, self.event
        wrapped = runs.read(home, os.environ.get("CMEM_RUN", ""))
        identifier = make_id("w", self.session)
        with self._guard():
            if wrapped and wrapped.agent == runs.SCREEN:
                runs.update(home, wrapped, lambda old: old._replace(nested=time.time()))
            if (old := runs.read(home, identifier)) and event.cause in ("startup", "resume"):
                catch_up.close(home, old, lambda _: None)  # its end never came
        if wrapped and wrapped.agent == self.agent.name and (wrapped.private or not settings.private()):
            return wrapped
        if known := runs.read(home, identifier):
            return known
        run, _, fault = open_run(
            home, runs.HOOKED, self.agent.name, Path(event.folder), RunOptions(), self.notices.append
        )
        self.faults += filter(None, [fault])
        started = run.started if event.kind == "start" else run.started - _PROMPT_AGE
        run = run._replace(id=identifier, started=started, private_from=started if run.private else None)
        with self._guard():
            runs.save(home, run)
        return run

    def _follow(self, run: Run) -> Run:
        def change(old: Run) -> Run:
            if settings.private() and not old.private:
                old = old._replace(private_from=time.time() - _PROMPT_AGE)
            if old.kind == runs.HOOKED and time.time() - old.active > _ACTIVE_STEP:
                old = old._replace(active=time.time())
            return old.with_transcript(self.agent.name, self.event.transcript) if self.event.transcript else old

        return runs.update(self.home, run, change)

    def _record(self, run: Run) -> None:
        home, event, transcript = self.home, self.event, self.event.transcript
        if event.kind == "start":
            catch_up.catch_up_all(home, lambda _: None, deadline=time.monotonic() + _LOCK_WAIT)
        elif event.kind == "end" and run.kind == runs.HOOKED:
            catch_up.close(home, run, lambda _: None)
        elif transcript:
            if event.kind == "stop" and run.kind == runs.HOOKED:
                self._await_turn(run, transcript)
            else:
                self._catch_up(run, transcript, final=event.kind == "end")
            if not run.private:
                self._without_transcript(run, bool(bookmarks.signature(transcript.path)))

    def _catch_up(self, run: Run, transcript: Transcript, *, final: bool) -> Draft | None:
        return catch_up.catch_up(self.home, run, self.agent.name, transcript, lambda _: None, final=final)

    def _await_turn(self, run: Run, transcript: Transcript) -> None:
        """The turn that has just ended may not be whole in the transcript yet, and no wrapper will read it later."""
        deadline, reply = time.monotonic() + _FLUSH_WAIT, self.event.reply.strip()
        while time.monotonic() < deadline:
            last = self._catch_up(run, transcript, final=False)
            if last.finished if last else not bookmarks.Bookmark(self.home, transcript).old.get("waiting", True):
                return
            if last and reply and last.reply.strip().endswith(reply):
                break  # some agents mark a turn as finished only after this hook has returned
            time.sleep(0.02)
        self._catch_up(run, transcript, final=True)

    def _without_transcript(self, run: Run, present: bool) -> None:
        """If the agent writes none, a turn is what its two hooks were told."""
        path = self.home.folders.state / "prompts" / self.session
        if present or not self.home.store.exists():
            disk.remove(path)
            return
        held = Cache(self.home.folders.state, "prompts", self.home.keys.cache_key, tagged=False)
        if self.event.prompt:
            runs.update(self.home, run, lambda old: old._replace(litter=sorted({*old.litter, str(path)})))
            held.write(self.session, [time.time(), self.event.prompt])
        elif self.event.reply and run.kind == runs.HOOKED and (asked := held.read(self.session)):
            draft = Draft(f"{self.source.id} {asked[0]}", asked[0], asked[1], self.event.reply)
            catch_up.take(self.home, run, self.source._replace(started=run.started), [draft])
            disk.remove(path)

    def _inject(self, run: Run) -> str:
        from cmem.brief.injection import inject

        project = self.home.project_with_id(run.project) or self.home.project(run.name or None, Path(run.folder))
        if self.event.cause == "startup" and run.kind == runs.HOOKED:
            from cmem.brief.sources import notices

            self.notices += notices(project)
        return inject(project, run, self.agent, self.event, self.session, self.began)

    def _notice(self, run: Run) -> str:
        """A fault is told once in a run; if even that cannot be noted, only as a session starts."""
        if self.faults and not run.told:
            try:
                noted = runs.update(self.home, run, lambda old: old._replace(told=True)) == runs.read(self.home, run.id)
            except (CmemError, OSError):
                noted = False
            if noted or self.event.kind == "start":
                self.notices.append("; ".join(filter(None, (self.faults[0].message, self.faults[0].hint))))
        return "\n".join(f"cmem: {clean(notice)}" for notice in self.notices)
