"""From what is in the search box to hits. The box takes the options of `cmem search`."""

import re
import time
from collections import Counter
from itertools import islice
from typing import NamedTuple

from cmem.browse.rows import Listing, Row, type_cell
from cmem.browse.scope import INDEX, Scope
from cmem.errors import UsageError
from cmem.model import Hit
from cmem.search.index import Snapshot
from cmem.store.project import ProjectStore
from cmem.text import count, fold, is_wide, terms
from cmem.times import day, parse_moment, parse_time
from cmem.upkeep.index import finding, indexing

PAGE = 40
HELP = """Type to search turns, summaries and notes. "Quotes" ask for a phrase.

--type decision   a type of turn, fact or note
--file src/db.py  what touched or names a file
--since 4w        an age or a date; --until too
--all             every project
--mode hybrid     keyword, semantic or hybrid
--limit 10        no more hits than this"""

_VALUED = ("--type", "--file", "--since", "--until", "--mode", "--limit")
_WORD = r"""(?:--\w+=)?(?:"[^"]*"|'[^']*'(?!\S))|\S+"""
_COMPLETIONS = 3
_CONSIDERED = 100  # terms of a segment
_ENDING = 4  # letters that a stem may be shorter than what has been typed


class Typed(NamedTuple):
    text: str
    options: dict[str, str]
    unfinished: str  # the last word of the text, if more of it may follow


def read(box: str) -> Typed:
    """An option that is still being typed counts for nothing, and an unknown one is text."""
    words: list[str] = re.findall(_WORD, box)
    text, options, last = [], {}, ""
    while words:
        name, equals, value = (word := words.pop(0)).partition("=")
        last = ""
        if name in _VALUED:
            options[name[2:]] = (value if equals else words.pop(0) if words else "").strip("\"'")
        elif word == "--all":
            options["all"] = "yes"
        elif words or not any(option.startswith(word) for option in (*_VALUED, "--all")):
            text.append(last := word)
    unfinished = last if box.endswith(last) and last.isalpha() and not is_wide(last) else ""
    return Typed(" ".join(text), {name: value for name, value in options.items() if value}, unfinished)


def completed(index: Snapshot, word: str) -> list[str]:
    """The commonest words that begin so, unless the word is one already. The index holds stems, not words."""
    start = fold(word)
    if len(start) < 2 or not terms(word) or index.known(terms(word)):
        return []
    found: Counter[str] = Counter()
    for segment in index.segments:
        for term, (documents, _) in islice(segment.terms.starting(start.encode()), _CONSIDERED):
            found[term.decode()] += len(documents)
    stems = [term for term, _ in found.most_common(_COMPLETIONS)]
    stems = stems or index.known(start[:-cut] for cut in range(1, _ENDING) if len(start) - cut > _ENDING)[:1]
    spelled = ([each for each in (stem, f"{stem}e", f"{stem}ed") if terms(each) == [stem]] for stem in stems)
    return [each[0] for each in spelled if each]


def listing(box: str, limit: int, scope: Scope, project: ProjectStore) -> Listing:
    text, options, unfinished = read(box)
    if not text and not options.keys() & {"type", "file"}:
        return Listing("Search", empty=HELP)
    if not re.fullmatch(r"[1-9][0-9]{0,5}", fixed := options.get("limit", "1")):
        raise UsageError("--limit takes a number, 1 or more")
    limit, now = int(fixed) if "limit" in options else limit, time.time()
    since = parse_moment(options["since"], now) if "since" in options else None
    until = parse_moment(options["until"], now, end=True) if "until" in options else None
    projects = [project, *(project.neighbours() if "all" in options else ())]
    projects = projects if project.home.store.exists() else []
    with INDEX:
        if unfinished and options.get("mode") != "semantic":
            found = (
                indexing.use(each, lambda index: completed(index, unfinished), scope.progress) for each in projects
            )
            text = text.removesuffix(unfinished) + " ".join(word for each in found for word in each or [unfinished])
        hits = finding.search(
            projects,
            text,
            limit=limit,
            mode=options.get("mode"),
            type=options.get("type"),
            file=options.get("file"),
            since=since,
            until=until,
            progress=scope.progress,
        )
    more = len(hits) == limit and "limit" not in options
    where = "any project" if "all" in options else project.name
    ideas = ["other words", *["fewer filters"] * bool(options.keys() - {"all"}), *["--all"] * ("all" not in options)]
    return Listing(
        f"The best {limit:,} hits" if more else count(len(hits), "hit"),
        [_row(hit, project, "all" in options) for hit in hits],
        f"No hits in {where}. Try {', or '.join(ideas)}.",
        more=more,
    )


def _row(hit: Hit, project: ProjectStore, with_project: bool) -> Row:
    cells = (
        (f"{day(parse_time(hit.time) or 0)} ", "dim"),
        type_cell("note" if hit.kind == "note" else hit.type),
        (f"{hit.project}: " * with_project, "cyan"),
        ("(replaced) " * bool(hit.replaced_by), "yellow"),
        (hit.title, ""),
        (f"  {hit.snippet.removeprefix(hit.title).lstrip(' .')}", "dim"),
    )
    return Row(
        "session" if hit.kind == "summary" else hit.kind,
        hit.id,
        cells,
        hit.session or "",
        "" if hit.project == project.name else hit.project,
        matches=tuple({hit.snippet[start:end] for start, end in hit.highlights}),
    )
