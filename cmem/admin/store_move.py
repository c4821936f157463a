"""The offer to move the records when `store` changes."""

from collections.abc import Callable

from cmem.admin import keys
from cmem.errors import CmemError
from cmem.reports import User
from cmem.store.files import is_store
from cmem.store.home import Home
from cmem.sync import relocation
from cmem.text import count


def point_store(
    home: Home, name: str | None, setting: str, move: bool | None, save: Callable[[], None], user: User
) -> None:
    """Change `store`, moving the records if the user agrees. In a script they move unless it says --no-move."""
    target = home.store if name and not setting else home.store_at(setting)
    relocation.check(home, target)
    joining = is_store(target.root) and target.exists()
    try:
        loads = relocation.loads(home, name, target)
    except CmemError as error:
        if move is not False and not joining:  # otherwise the old store was moved by hand, or is given up
            raise CmemError(error.message, "restore it, or change the setting without it: add --no-move") from None
        user.warn(f"{error.message}, so nothing is moved")
        loads = []
    places = " and ".join(str(load.store.root) for load in loads)
    if loads and move is None and user.confirm:
        move = user.confirm(f"Move the records in {places} {'into the store in' if joining else 'to'} {target.root}?")
    if move is False:
        relocation.move(home, [], target, save)
        relocation.leave(home, loads)
        if loads:
            user.warn(f"the records in {places} stay there, and are not read until `store` points there again")
    else:
        relocation.move(home, loads, target, save)
        for load in loads:
            files = count(len(load.files), "file")
            user.say(f"{'Moved' if load.removed else 'Copied'} {files} from {load.store.root} to {target.root}.")
            if not load.removed:
                user.hint("Another machine may use the old folder, so it stays. `forget` no longer reaches it.")
    if not target.root.parent.is_dir() and target.root != home.folders.store:
        user.warn(f"there is no folder {target.root.parent} yet, and nothing is recorded until there is")
    user.need_keys(keys.missing(Home().store_at(str(target.root))))
    if setting and (advice := keys.backup_advice(home)):
        user.hint(advice)
