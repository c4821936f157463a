"""One update of a catalog: read what changed in the store, distil it, and settle which session owns a shared turn."""

import time
from collections import Counter
from itertools import chain

from cmem.catalog import handoffs, recent
from cmem.catalog.digests import add_record, describe_session, distil, is_substantial
from cmem.catalog.tables import WORDINGS, Catalog, Digest, TurnRow
from cmem.model import DONE, Json, Progress, make_id
from cmem.store.files import Listing
from cmem.store.project import ProjectStore
from cmem.store.scan import Scan, describe, faults_in

_UNSAVED = "unsaved"  # there while digests may be ahead of the tables

_WEIGHT_OF_DONE = 0.25  # such a fact only retires others, and should not push them out of the brief's reach


def _seniority(digest: Digest) -> tuple[float, int, str]:
    return digest.about.get("started", 0), len(digest.entries), digest.id


def _has_more(copy: TurnRow, original: TurnRow) -> bool:
    """Of the turn itself. A fork's own title or recap raises the revision of the turn before it, and adds nothing."""
    return copy.revision > original.revision and copy.tokens > original.tokens


class Update:
    def __init__(self, project: ProjectStore, basis: str) -> None:
        self.project = project
        self.catalog = Catalog(project)
        self.about = self.catalog.rows("about").get("catalog", {})
        usable = self.about.get("basis") == basis
        self.rows = self.catalog.rows("sessions") if usable else {}
        self.marks = self.catalog.rows("files") if usable else {}
        self.basis = basis
        self.complete = True
        self._kept: set[str] = set()  # the sessions that this update has written

    def run(self, listing: Listing, progress: Progress | None, deadline: float) -> bool:
        """True if it found tombstoned records in the store, and erased them."""
        self._forget_outdated(listing)
        changed = [name for name in listing if self.marks.get(name, {}).get("signature") != listing[name]]
        self.project.sealed.write(_UNSAVED, True)
        changed.sort(key=lambda name: -listing[name][1])
        erased = False
        for name in [name for name, mark in self.marks.items() if mark.get("owed")]:
            if self.project.tombstones.erase_if_possible(self.project.store, name):
                erased, self.marks[name]["owed"] = True, False
        for done, name in enumerate(changed):
            if done and time.monotonic() > deadline:
                self.complete = False
                break
            erased |= self._read(Scan(self.project.store, name, listing[name], self.marks.get(name)))
            if progress:
                progress("summarising", done + 1, len(changed))
        self._settle_forks()
        self._save()
        self.project.sealed.remove(_UNSAVED)
        recent.update(self.project, self.catalog)
        handoffs.update(self.project, self.catalog)
        return erased

    @property
    def owes_erasing(self) -> bool:
        return any(mark.get("owed") for mark in self.marks.values())

    def totals(self) -> tuple[str, int, int, tuple[str, ...]]:
        sessions = self.catalog.sessions()
        faults = [pair for pair in faults_in(self.marks) if pair[1].id not in self.project.tombstones]
        version = make_id("", *(session.version for session in sessions))
        return version, len(sessions), sum(session.turns for session in sessions), tuple(describe(faults))

    def _forget_outdated(self, listing: Listing) -> None:
        """Drop the sessions that more than an append has happened to, so that they are read afresh."""
        tombstones, digests = self.project.tombstones, self.catalog.digest_names()
        outdated = digests ^ self.rows.keys()
        if self.project.sealed.read(_UNSAVED):  # by the tables alone, a tombstone could miss what such a digest holds
            kept = (self.catalog.digest(session).session for session in digests & self.rows.keys())
            outdated.update(each.id for each in kept if list(each) != list(self.rows[each.id]["session"]))
        for name, mark in list(self.marks.items()):
            now = listing.get(name)
            if now != mark["signature"] and not (now and Scan(self.project.store, name, now, mark).continues):
                outdated.update(self.marks.pop(name)["sessions"])
        if self.about.get("tombstones") != tombstones.version:
            self.catalog.sweep()
            outdated.update(
                session
                for session, row in self.rows.items()
                if row["touched"] != tombstones.touching(session)
                or any(each in tombstones for each in (session, *row["ids"].split()))
                or any(each in tombstones.forgotten for each in row["sources"].split())
            )
        if outdated:
            self.project.sealed.remove(WORDINGS)  # a model's wording of a rule may quote what is gone
            self.marks = {name: mark for name, mark in self.marks.items() if outdated.isdisjoint(mark["sessions"])}
            for session in outdated:
                self.rows.pop(session, None)
                self.catalog.drop_digest(session)
            self._save()

    def _read(self, scan: Scan) -> bool:
        digests: dict[str, Digest] = {}
        dead = False
        for record in scan:
            if self.project.tombstones.kills(record):
                dead = True
                continue
            if (session := record.body["session"]) not in digests:
                digests[session] = self.catalog.digest(session) if session in self.rows else Digest(session)
            add_record(self.project, digests[session], record)
        for digest in digests.values():
            distil(self.project, digest)
            self._keep(digest)
        earlier = self.marks[scan.name] if scan.continues else {"sessions": []}
        dead |= any(fault.id in self.project.tombstones for _, fault in faults_in({scan.name: scan.mark}))
        erased = dead and self.project.tombstones.erase_if_possible(self.project.store, scan.name)
        sessions, owed = sorted({*earlier["sessions"], *digests}), (dead and not erased) or earlier.get("owed", False)
        self.marks[scan.name] = scan.mark | {"sessions": sessions, "owed": owed}
        return erased

    def _keep(self, digest: Digest) -> None:
        digest.session = describe_session(digest)
        self.catalog.save_digest(digest)
        self._kept.add(digest.id)
        self.rows[digest.id] = {
            "session": digest.session,
            "ids": " ".join(digest.ids()),
            "sources": " ".join(digest.sources()),
            "facts": sum(_WEIGHT_OF_DONE if fact.kind == DONE else 1 for fact in digest.facts),
            "substantial": is_substantial(digest),
            "lends": bool(digest.lent),
            "empty": not digest.session.turns and not digest.summaries,
            "touched": self.project.tombstones.touching(digest.id),
        }

    def _settle_forks(self) -> None:
        """A turn that several sessions hold belongs to the earliest, unless a later one has more of it."""
        shared, involved = self._sharing()
        digests = sorted(map(self.catalog.digest, involved), key=_seniority)
        owners: dict[str, Digest] = {}
        for digest in digests:
            for turn in shared & digest.entries.keys():
                if turn not in owners or _has_more(digest.entries[turn], owners[turn].entries[turn]):
                    owners[turn] = digest
        for digest in digests:
            lent = [turn for turn in digest.in_order() if owners.get(turn, digest) is not digest]
            if lent != digest.lent:
                digest.lent = lent
                self._keep(digest)

    def _sharing(self) -> tuple[set[str], list[str]]:
        """The ids that several sessions hold, and the sessions to settle. Of two that share, one lends or is new."""
        lenders = {session for session, row in self.rows.items() if row["lends"]}
        suspect = {each for session in lenders | self._kept for each in self.rows[session]["ids"].split()}
        held = {session: suspect.intersection(row["ids"].split()) for session, row in self.rows.items()}
        counts = Counter(chain.from_iterable(held.values()))
        shared = {each for each, count in counts.items() if count > 1}
        return shared, [session for session, ids in held.items() if session in lenders or ids & shared]

    def _save(self) -> None:
        about: Json = {"basis": self.basis, "tombstones": self.project.tombstones.version}
        self.catalog.save(about={"catalog": about}, sessions=self.rows, files=self.marks)
