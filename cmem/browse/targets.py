"""From a row to the memory that it stands for."""

from cmem.browse.rows import Row
from cmem.catalog import ids as catalog_ids
from cmem.catalog.ids import Target
from cmem.catalog.tables import Catalog
from cmem.store import uses
from cmem.store.project import ProjectStore


def locate(project: ProjectStore, row: Row) -> Target:
    """A fact leads to its turn. With the row's session, one digest is read instead of the whole catalog."""
    catalog, wanted = Catalog(project), row.id.partition(".")[0]
    sessions = [name for name in catalog.digest_names() if name.startswith(row.session)] if row.session else []
    for session in sessions:
        if session.startswith(wanted):
            return Target(project, "session", session, session)
        for turn in catalog.digest(session).own():
            if turn.startswith(wanted):
                return Target(project, "turn", turn, session)
    return catalog_ids.find([project], wanted)


def count_use(row: Row, project: ProjectStore) -> None:
    uses.count_if_possible(project, [locate(project, row).id])
