"""What `status` reports as wrong."""

from pathlib import Path

from cmem import disk
from cmem.brief import sources
from cmem.catalog.refresh import refresh
from cmem.model import short
from cmem.store import verdicts
from cmem.store.project import ProjectStore
from cmem.store.scan import authenticate, describe
from cmem.summarise import calls as model_calls
from cmem.sync import exchange, relocation


def problems(project: ProjectStore, folder: Path) -> list[str]:
    home = project.home
    found = [f"config.json has the unknown setting {key}, which is ignored" for key in home.config.unknown()]
    if not (registry := home.registry()):
        return found
    found += [*filter(None, [project.why_not_recorded()]), *relocation.stranded(project), *exchange.problems(home)]
    found += refresh(project).problems
    project.notes()  # reading these two fills in `project.faults`
    verdicts.read(project)
    faults = [(name, fault) for name, own in project.faults.items() for fault in own]
    faults += authenticate(project.store, project.listing("uses"))
    found += describe([*faults, *registry.faults, *project.tombstones.faults])
    if disk.names_in(home.folders.state / "withheld"):
        found.append("marks of private sessions are waiting for the store; they hold on this machine meanwhile")
    found += model_calls.problems(home)
    if project.is_blocked():
        return [*found, "nothing is injected while a record of what was forgotten cannot be read"]
    advice = {"identity": "shorten or forget", "critical": "shorten or unpin"}
    for layer, ids in sources.brief(project, folder).overflow.items():
        found.append(f"the {layer} layer of the brief is over its cap: {advice[layer]} {', '.join(map(short, ids))}")
    return found
