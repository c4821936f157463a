"""`reindex`."""

from cmem.admin import reindex as rebuilding
from cmem.cli import common, output
from cmem.erase import forget
from cmem.state import due


def reindex(project: common.ProjectOption = None, as_json: common.AsJson = False) -> None:
    """Rebuild the catalog and the index from the store, in all projects unless -p.

    \b
      cmem reindex
    """
    home = common.caught_up()
    moved = sum(map(rebuilding.rehome, forget.stores(home))) if home.store.exists() else 0
    with output.progress() as progress:
        built = [(each, rebuilding.reindex(each, progress)) for each in common.chosen_or_all(home, project)]
    due.start_job(home)
    if as_json:
        projects = [{"project": each.name, "sessions": made.sessions, "turns": made.turns} for each, made in built]
        output.as_json({"projects": projects})
        return
    for each, made in built:
        output.say(
            f"Rebuilt {each.name}: {output.count(made.sessions, 'session')}, {output.count(made.turns, 'turn')}."
        )
        for problem in made.problems:
            output.warn(problem)
    if moved:
        output.say(f"Moved {output.count(moved, 'misplaced line')} to the right folder.")
    if not built:
        output.say("There is nothing to rebuild yet.")
