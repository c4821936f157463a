"""Changing a setting, and finding the one that is in force."""

from collections.abc import Callable

from cmem import disk
from cmem.errors import CmemError, explain
from cmem.model import Report
from cmem.settings import Config, Settings
from cmem.store import restrictions
from cmem.store.home import Home

_LOCK_WAIT = 5


def in_force(home: Home, project: str | None, report: Report) -> Settings:
    """A project's restrictions are in the store, but settings must show without it, to find what is wrong."""
    if project is None:
        return home.settings
    own = home.config.resolve(project)
    try:
        return home.project(project).settings
    except (CmemError, OSError) as error:
        report(f"{explain(error).message}; any restriction from another machine is not shown")
        return own


def change(home: Home, key: str, value: Callable[[object], object], project: str | None = None) -> None:
    """`value` gets the old one, as it is under the lock. None stands for none."""
    with disk.locked(home.folders.lock("config"), _LOCK_WAIT):
        home.config = Config(home.config.path)
        home.config.set(key, value(home.config.own(project).get(key)), project)


def spread(home: Home, key: str, project: str | None) -> bool:
    """Bring the restrictions in step with a changed setting. True if that lifted another machine's."""
    if key not in restrictions.BY_SETTING or not (project or key == "exclude"):
        return False
    restrictions.publish(home)
    if not project or (key == "exclude" and home.config.own(project).get(key)):
        return False
    return restrictions.lift(home, home.project(project).identity, restrictions.BY_SETTING[key])
