"""What is inside the seal, for turns and summaries. Frozen: fields may be added, and unknown ones are ignored."""

import hashlib
from collections.abc import Iterable

from cmem.model import KEPT, Action, Fact, Json, Signal, Summary, Turn, make_id
from cmem.plans import unwrapped
from cmem.store.seal import canonical


def rank(body: Json) -> tuple[int, str]:
    """Revisions order by counter, then by content hash."""
    return body.get("revision", 0), hashlib.sha256(canonical(body)).hexdigest()


def latest(bodies: Iterable[Json]) -> list[Json]:
    """The winning revision of each id."""
    best: dict[str, Json] = {}
    for body in bodies:
        if body["id"] not in best or rank(body) > rank(best[body["id"]]):
            best[body["id"]] = body
    return list(best.values())


def turn_body(turn: Turn) -> Json:
    body = turn._asdict() | {"actions": [list(action) for action in turn.actions]}
    body["signals"] = [list(signal) for signal in turn.signals]
    return {name: value for name, value in body.items() if value or name not in Turn._field_defaults}


def turn_from(body: Json) -> Turn:
    fields = {name: body[name] for name in Turn._fields if name in body}
    fields["actions"] = tuple(Action(*action[: len(Action._fields)]) for action in body.get("actions", ()))
    fields["signals"] = tuple(Signal(*signal[: len(Signal._fields)]) for signal in body.get("signals", ()))
    return unwrapped(Turn(**fields), body.get("agent", ""))


def fact_from(body: Json) -> Fact:
    fields = {name: body[name] for name in Fact._fields if name in body}
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    return Fact(**fields)


def fact_body(fact: Fact) -> Json:
    """Without the fields that few facts have, where they are empty."""
    optional = ("aspect", "compared", "ends", "merges", "sources")
    return {name: value for name, value in fact._asdict().items() if value or name not in optional}


def summary_id(summary: Summary) -> str:
    """A kept summary that loses a source is saved anew, so its sources are part of its id."""
    sources = summary.sources if summary.author == KEPT else ()
    return make_id("m", summary.session, summary.author, *summary.turns, *sources)


def summary_body(summary: Summary, after: list[str]) -> Json:
    """`after` lists the tombstones touching the session that were known when it was written."""
    return {
        "id": summary_id(summary),
        "session": summary.session,
        "topic": summary.topic,
        "facts": list(map(fact_body, summary.facts)),
        "from": list(summary.turns),
        "titles": dict(summary.titles),
        "author": summary.author,
        "after": after,
    } | added_fields(summary)


def added_fields(summary: Summary) -> Json:
    """Those that an earlier release did not write, where they are not empty."""
    fields = {"handoff": map(fact_body, summary.handoff), "sources": summary.sources, "quoted": summary.quoted}
    return {name: list(values) for name, values in fields.items() if getattr(summary, name)}


def summary_from(body: Json) -> Summary:
    titles = {turn: (title, kind) for turn, (title, kind) in body["titles"].items()}
    facts = tuple(map(fact_from, body["facts"]))
    added = (
        tuple(map(fact_from, body.get("handoff", ()))),
        tuple(body.get("sources", ())),
        tuple(body.get("quoted", ())),
    )
    return Summary(body["session"], body["topic"], facts, tuple(body["from"]), titles, body["author"], *added)
