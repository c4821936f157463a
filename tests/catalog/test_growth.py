"""A catalog that grew turn by turn equals one that is rebuilt from the same store."""

import json
import os
import random
import shutil

import pytest

from cmem.catalog import ids as catalog_ids
from cmem.catalog import recent as catalog_recent
from cmem.catalog.refresh import refresh
from cmem.catalog.tables import LEDGER, RECENT, REPLACED, Catalog
from cmem.erase import forget
from cmem.model import Draft, Source, Summary
from cmem.store.home import Home
from cmem.store.sessions import SessionWriter, session_id, turn_id

TOOLS = ("Redis", "Postgres", "SQLite", "Celery", "Kafka")
SUBJECTS = ("the job queue", "the session cache", "invoice storage")
REMARKS = (
    "Let's use {new} for {subject}.",
    "Switch {subject} from {old} to {new}.",
    "We tried {old} for {subject} and it did not work.",
    "Next step: migrate {subject} to {new}.",
)


def project():
    return Home().project("shop", create=True)


class History:
    """Sessions that are open side by side, and are forked and revised at random."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = 1_700_000_000.0
        self.sessions = {}

    def remark(self):
        old, new = self.random.sample(TOOLS, 2)
        return self.random.choice(REMARKS).format(old=old, new=new, subject=self.random.choice(SUBJECTS))

    def step(self, prompt=""):
        self.now += 60
        chance, recent = self.random.random(), list(self.sessions)[-3:]
        if not recent or chance < 0.3:
            source = Source("claude", f"at {self.now}", started=self.now)
            drafts = list(self.sessions[self.random.choice(recent)]) if recent and chance < 0.12 else []
        else:
            source = self.random.choice(recent)
            drafts = self.sessions[source]
        if drafts and not prompt and self.random.random() < 0.25:
            drafts[-1] = drafts[-1]._replace(reply=f"{drafts[-1].reply} {self.remark()}")
        else:
            drafts.append(Draft(f"turn {self.now}", self.now, prompt or self.remark(), "Done."))
        self.sessions[source] = drafts
        SessionWriter(project(), session_id(source)).add(source, drafts, lambda draft: draft)
        return turn_id(source, drafts[-1])


def contents(store):
    overview, catalog = refresh(store), Catalog(store)
    return {
        "overview": tuple(overview)[:3],
        "digests": {session: catalog.digest(session).content() for session in catalog.ids()},
        **{name: catalog.read(name) for name in (RECENT, REPLACED, LEDGER)},
    }


def rebuilt(folder):
    """In a cache of its own, so that the grown one goes on growing."""
    store = project()
    store.sealed.folder = folder
    return contents(store)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_grown_catalog_equals_a_rebuilt_one(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog_recent, "RUN", 5)
    history = History(seed)
    for step in range(50):
        history.step()
        grown = contents(project())
        if step == 30:
            secret = history.step("Let's use Zanzibar for the job queue.")
            assert "zanzib" in json.dumps(contents(project())[LEDGER])  # its stem
            forget.forget(Home(), [catalog_ids.find(project(), secret)])
            grown = contents(project())
            assert "zanzib" not in json.dumps(grown).lower()
        if step % 3 == 0:
            assert grown == rebuilt(tmp_path / f"rebuilt {step}"), step
    assert len(grown[REPLACED]) > 2
    assert any(ids for _, _, ids in grown[REPLACED].values())
    assert any(digest["lent"] for digest in grown["digests"].values())


def test_a_summary_in_a_newer_file_does_not_make_a_fork_the_elder(tmp_path):
    parent, fork = Source("claude", "parent", started=1e9), Source("claude", "fork", started=1e9 + 500)
    drafts = [Draft(f"turn {at}", 1e9 + 300 * at, f"prompt {at}", "Done.") for at in range(3)]
    for source, own in ((parent, drafts[:2]), (fork, drafts)):
        SessionWriter(project(), session_id(source)).add(source, own, lambda draft: draft)
    for path in project().store.root.glob("*/sessions/*"):
        os.utime(path, (1e9, 1e9))
    refresh(project())
    shutil.rmtree(Home().folders.state / "sessions")  # as on a second machine, the next append starts a file
    SessionWriter(project(), session_id(fork)).add_summary(
        Summary(session_id(fork), "A topic", (), (turn_id(fork, drafts[2]),), {}, "model")
    )
    assert contents(project()) == rebuilt(tmp_path / "rebuilt")
    assert [(each.source, each.turns) for each in Catalog(project()).sessions()] == [("parent", 2), ("fork", 1)]


def test_a_search_mends_a_missing_list_of_retirements(machine):
    machine.chat(("Let's use Redis for the job queue.", "Done."), days_ago=3)
    machine.chat(("Switch the job queue from Redis to Kafka.", "Done."), session="s2")
    before = machine.hits("queue")
    assert any(hit["replaced_by"] for hit in before)
    (project().cache / REPLACED).unlink()
    assert machine.hits("queue") == before
