"""What `remember --replaces` may take the place of. An agent cannot undo what the user has decided by hand."""

from collections.abc import Sequence

from cmem.errors import CmemError, UsageError
from cmem.model import IN_A_RULE, Note, short
from cmem.notes.drafts import is_users
from cmem.results import Stated
from cmem.tokens import clip


def check_note(old: Note, new: Note) -> None:
    if new.by_agent and is_users(old):
        raise _the_users(old.id)
    if new.is_global and not old.is_global:
        raise UsageError(f"{short(old.id)} is not a global note", "leave out --global, or forget that note")


def choose_fact(named: Sequence[Stated], new: Note) -> Stated:
    """The one fact that is meant. The brief cites a fact by its turn, which may hold others that are still true."""
    chosen, *others = [each for each in named if each.in_force] or named[:1]
    if others:
        listed = ", ".join(f'{short(each.fact.id)} "{clip(each.fact.text, 25)}"' for each in (chosen, *others))
        raise UsageError(f"{short(chosen.fact.turn)} has several facts, so nothing was kept", f"name one of {listed}")
    if new.by_agent and ((chosen.verdict and chosen.in_force) or chosen.status == IN_A_RULE):
        raise _the_users(chosen.fact.id)
    return chosen


def _the_users(identifier: str) -> CmemError:
    return CmemError(
        f"only the user can replace {short(identifier)}, which they wrote, edited or pinned, so nothing was kept",
        "tell them that it is out of date",
    )
