"""What `status` reports as wrong."""

from pathlib import Path

from cmem import disk
from cmem.model import short
from cmem.store import verdicts
from cmem.store.files import Scan, describe, faults_in
from cmem.store.project import ProjectStore
from cmem.upkeep import briefing, summarise
from cmem.upkeep.refresh import refresh


def problems(project: ProjectStore, folder: Path) -> list[str]:
    home = project.home
    found = [f"config.json has the unknown setting {key}, which is ignored" for key in home.config.unknown()]
    if not (registry := home.registry()):
        return found
    found += refresh(project).problems
    project.notes()
    verdicts.read(project)
    faults = [(name, fault) for name, own in project.faults.items() for fault in own]
    for name, signature in project.listing("uses").items():
        scan = Scan(project.store, name, signature)
        for _ in scan:
            pass
        faults += faults_in({name: scan.mark})
    found += describe([*faults, *registry.faults, *project.tombstones.faults])
    if disk.names_in(home.folders.state / "withheld"):
        found.append("marks of private sessions are waiting for the store; they hold on this machine meanwhile")
    found += summarise.problems(home)
    if briefing.is_blocked(project):
        return [*found, "nothing is injected while a record of what was forgotten cannot be read"]
    advice = {"identity": "shorten or forget", "critical": "shorten or unpin"}
    for layer, ids in briefing.brief(project, folder).overflow.items():
        found.append(f"the {layer} layer of the brief is over its cap: {advice[layer]} {', '.join(map(short, ids))}")
    return found
