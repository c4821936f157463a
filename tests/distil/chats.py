"""Conversations for tests, and the way from them to a brief.

A file in conversations/ is model-written and model-labelled. `== N` opens a session N days ago, `U:` and `A:` open
messages, `! change PATH` and `! command STATUS LINE` are actions. `= KIND: a, b` says that one line of the brief
should hold those words, `= retired: a, b` that none should, and `= nothing` that the turn has no fact.
Those in training/chats are worded obliquely, and not every label of theirs is met.
"""

import json
from datetime import datetime
from pathlib import Path

from cmem.brief.layout import compose
from cmem.catalog import ledger
from cmem.catalog.handoffs import as_it_stands
from cmem.catalog.material import Material
from cmem.catalog.topics import topic
from cmem.distil import facts, titles
from cmem.distil.handoff import handoff
from cmem.distil.traces import trace
from cmem.model import DONE, Action, Card, Session, Turn, make_id

NOW = 1_800_000_000.0
DAY = 86400
CONVERSATIONS = sorted(Path(__file__).with_name("conversations").glob("*.txt"))
EXAMPLES = sorted(Path(__file__).parents[2].glob("training/chats/*.txt"))


def session(*pairs, name="s", days_ago=1, **fields):
    """Turns from (prompt, reply) or (prompt, reply, actions)."""
    start = NOW - days_ago * DAY
    return [
        Turn(make_id("t", name, str(number)), make_id("s", name), number, start + 60 * number, *pair, **fields)
        for number, pair in enumerate(pairs, 1)
    ]


def load(path):
    """The sessions of a file, and its labels as (kind, words, turn id)."""
    sessions, labels = {}, []
    for line in path.read_text("utf-8").splitlines()[1:]:
        if line.startswith("== ") and line[3:].isdigit():
            name = line[3:]
            turns = sessions[name] = []
        elif line.startswith("U: "):
            turns.append([line[3:], "", ()])
            side = 0
        elif line.startswith("A: "):
            turns[-1][1], side = line[3:], 1
        elif line.startswith("! "):
            kind, rest = line[2:].split(" ", 1)
            action = Action(kind, rest[2:], int(rest[0])) if kind == "command" else Action(kind, rest)
            turns[-1][2] += (action,)
        elif line.startswith("= "):
            kind, _, words = line[2:].partition(": ")
            labels.append((kind, words.split(", "), make_id("t", name, str(len(turns)))))
        else:
            turns[-1][side] += "\n" + line
    return [session(*turns, name=name, days_ago=int(name)) for name, turns in sessions.items()], labels


def read_chat(path):
    """The sessions of a chat JSON Lines file, oldest first."""
    sessions = {}
    for message in map(json.loads, path.read_text("utf-8").splitlines()):
        name, content = message["session"], message["content"]
        turns = sessions.setdefault(name, [])
        if message["role"] == "user":
            time = datetime.fromisoformat(message["timestamp"]).timestamp()
            turns.append(Turn(make_id("t", name, str(len(turns))), make_id("s", name), len(turns) + 1, time, content))
        elif turns:
            turns[-1] = turns[-1]._replace(reply=f"{turns[-1].reply}\n{content}".strip())
    return sorted(filter(None, sessions.values()), key=lambda turns: turns[0].time)


def facts_of(*sessions):
    return [
        fact for turns in sessions for at, turn in enumerate(turns) for fact in facts.extract(turn, turns[:at][-3:])
    ]


def material(*sessions, **fields):
    found = facts_of(*sessions)
    judged = ledger.judge(found)
    gone = {found[old].id for old, _ in judged.replaced}
    cards, rows = [], []
    for turns in sessions:
        own = [
            Card(
                turn.id,
                turn.session,
                turn.number,
                turn.time,
                *titles.describe(turn, [f for f in found if f.turn == turn.id]),
                0,
            )
            for turn in turns
        ]
        about = topic(own, [fact for fact in found if fact.session == turns[0].session])
        headless = turns[0].headless
        rows.append(
            Session(turns[0].session, "chat", "", turns[0].time, turns[-1].time, len(turns), about, "", headless)
        )
        cards += own
    return Material(
        "shop",
        facts=[fact for fact in found if fact.kind != DONE and fact.id not in gone],
        retired=[fact for fact in found if fact.id in gone],
        tellings=ledger.tellings(found, judged),
        cards=cards[-20:],
        sessions=rows[-8:],
        **fields,
    )


def handed_over(turns, known=None):
    """The brief for continuing this session, its handoff included."""
    known = known or material(turns)
    row = next(each for each in known.sessions if each.id == turns[0].session)
    made = handoff(row, list(map(trace, turns)), {turn.id: turn for turn in turns}.get)
    return compose(known._replace(handoff=as_it_stands(made, known.retired, {})), 1000, NOW)


def says(brief, words):
    return [line.text for line in brief.lines if all(word.casefold() in line.text.casefold() for word in words)]
