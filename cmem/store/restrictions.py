"""A project's restrictions travel in its record, so that they hold on every machine.

The record has a counter for each, which is odd while it is in force. Counters merge by their maximum, so no other
change to the record, made on a machine that had not heard of a restriction, can undo it.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from cmem import disk
from cmem.errors import CmemError
from cmem.model import Json
from cmem.settings import Config, Settings, checked, excluded, usable_name
from cmem.store.projects import Identity

if TYPE_CHECKING:
    from cmem.store.home import Home

EXCLUDED, LOCAL, OWN_STORE = "excluded", "local", "store"
BY_SETTING = {"exclude": EXCLUDED, "summary.provider": LOCAL, "store": OWN_STORE}


def counters(project: Identity) -> dict[str, int]:
    """The restriction counters of a project's aliases, merged. If they disagree, the restricted one wins."""
    found = {}
    for name in {name for record in project.records for name in record.get("restrictions", ())}:
        counts = [record.get("restrictions", {}).get(name, 0) for record in project.records]
        found[name] = max(counts) | any(count % 2 for count in counts)
    return found


def in_force(project: Identity) -> set[str]:
    return {name for name, count in counters(project).items() if count % 2}


def refusal(project: Identity, has_own_store: bool) -> CmemError | None:
    """Why this machine may store nothing in the project. A restriction that this release does not know counts."""
    active, name = in_force(project), project.name
    if active - set(BY_SETTING.values()):
        return CmemError(f"{name} has a restriction that this cmem does not know, so nothing is kept", "upgrade cmem")
    if OWN_STORE in active and not has_own_store:
        return CmemError(
            f"{name} needs a store of its own and has none on this machine, so nothing is kept",
            f"give it one: cmem config set store PATH -p {name}",
        )
    return None


def applied(settings: Settings, project: Identity, has_own_store: bool) -> Settings:
    active, changed = in_force(project), dict(settings)
    if LOCAL in active:
        changed["summary.provider"] = "local"
    if EXCLUDED in active or refusal(project, has_own_store):
        changed["exclude"] = [*settings["exclude"], "*"]
    return changed


def notice(home: "Home", project: Identity, has_own_store: bool) -> CmemError | None:
    """Why nothing is recorded, where this machine's own settings do not show it."""
    if EXCLUDED in in_force(project) - _demanded(home, project):
        return CmemError(
            f"{project.name} is excluded on all your machines, so nothing is recorded",
            f"to record it again, run this where it was excluded: cmem config unset exclude -p {project.name}",
        )
    return refusal(project, has_own_store)


def _globs(home: "Home", layer: Json) -> list[str]:
    globs = checked("exclude", layer.get("exclude", []), str(home.config.path))
    return globs if isinstance(globs, list) else []


def _demanded(home: "Home", project: Identity) -> set[str]:
    """The restrictions that config.json asks for. Folder patterns, variables and a blanket `exclude` stay local."""
    own: Json = {}
    for name in reversed(project.names):
        own |= home.config.own(name)
    globs = [glob for glob in _globs(home, home.config.user) if glob.strip("* ")] + _globs(home, own)
    main = home.store_at(str(home.config.user.get("store", ""))).root
    asked = {
        EXCLUDED: excluded({"exclude": globs}, project.name, ""),
        LOCAL: str(own.get("summary.provider")).strip().lower() == "local",
        OWN_STORE: "store" in own and home.store_at(str(own["store"])).root != main,
    }
    return {name for name, wanted in asked.items() if wanted}


def publish(home: "Home", met: str = "") -> None:
    """Bring the records in step with config.json. `met` names a project that may have no record, being excluded."""
    path = home.folders.state / "restrictions"
    before = disk.read_state(path, {str: (str, [str])})  # by id: a name, and what this machine last asked for
    if not (before or home.config.projects or "exclude" in home.config.user) or not (registry := home.registry()):
        return
    for identifier, (old, _) in before.items():
        if (project := registry.with_id(identifier)) and home.config.own(old) and not registry.named(old):
            _follow_rename(home, old, project.name)
    for name in filter(None, [*home.config.projects, met]):
        if not registry.named(name) and _demanded(home, Identity(name)):
            with home.store.lock():
                if not (registry := home.writable_registry()).named(name):
                    registry.create(usable_name(name), explicit=True)
                registry = home.writable_registry()
    now: Json = {}
    for project in registry.projects:
        wanted = _demanded(home, project)
        earlier = (before[each] for each in project.ids if each in before)
        dropped = {name for old, names in earlier if old == project.name for name in names} - wanted
        # A config.json that has gone missing lifts nothing.
        _change(home, project, wanted, dropped if home.config.path.exists() else ())
        now |= {each: [project.name, sorted(wanted)] for each in project.ids if wanted}
    if now != before and home.config.path.exists():
        disk.write_state(path, now)


def _follow_rename(home: "Home", old: str, new: str) -> None:
    """Move a project's settings, which are kept by name, after another machine has renamed it."""
    with disk.locked(home.folders.lock("config"), 5):
        home.config = Config(home.config.path)
        home.config.copy(old, new)
        home.config.drop(old)


def publish_if_possible(home: "Home", met: str = "") -> None:
    """Publish, ignoring failure: config.json still holds on this machine, and the next command tries again."""
    with suppress(CmemError, OSError):
        publish(home, met)


def lift(home: "Home", project: Identity, name: str) -> bool:
    """Lift a restriction, unless config.json asks for it. Another machine whose config does will impose it again."""
    lifted = ({name} & in_force(project)) - _demanded(home, project)
    _change(home, project, (), lifted)
    return bool(lifted)


def _change(home: "Home", project: Identity, impose: Iterable[str], lift: Iterable[str]) -> None:
    counts, active = counters(project), in_force(project)
    if flipped := (set(impose) - active) | (set(lift) & active):
        counts |= {name: counts.get(name, 0) + 1 for name in flipped}
        home.writable_registry().revise(project, restrictions=counts)
        home.registry(fresh=True)
