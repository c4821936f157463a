"""Importing and rotating keys, and the one reminder to back them up. No key is ever dropped from the ring."""

import os
from contextlib import suppress
from pathlib import Path

from cmem import disk
from cmem.errors import CmemError
from cmem.reports import Ring
from cmem.store import key_code, keys, line_sets
from cmem.store.files import Store
from cmem.store.home import Home
from cmem.store.keys import KEY_BYTES, Keys, NoKey

BACKUP = "Without its key the memory cannot be read. Keep what `cmem key export` prints in a password manager."


def code(ring: Keys, passphrase: str = "") -> str:
    return key_code.encode(list(ring.by_id.values()), passphrase)


def exported(ring: Keys, passphrase: str = "") -> Ring:
    return Ring(ring.current_id, list(ring.by_id), code(ring, passphrase))


def is_whole(text: str) -> bool:
    """Whether text that is being pasted, a code or a key file, needs no further line."""

    def not_yet() -> str:
        raise EOFError

    try:
        key_code.decode(text, not_yet)
    except key_code.Incomplete:
        return False
    except (CmemError, EOFError):
        return bool(text.strip()) and (not text.lstrip().startswith("{") or text.splitlines()[-1].startswith("}"))
    return True


def missing(store: Store) -> list[str]:
    """The keys that a store's lines need and this machine lacks."""
    if needed := line_sets.key_ids(store):
        with suppress(NoKey):
            needed -= store.keys.by_id.keys()
    return sorted(needed)


def merged(ours: Keys | None, theirs: Keys) -> Keys:
    """Their current key becomes ours only if it is new here, so that an old backup cannot undo a rotation."""
    rings = [ours, theirs] if ours and theirs.current_id in ours.by_id else [theirs, ours]
    return Keys(key for ring in rings if ring for key in ring.by_id.values())


def rotated(ring: Keys) -> Keys:
    key = os.urandom(KEY_BYTES)
    while keys.key_id(key) in ring.by_id:
        key = os.urandom(KEY_BYTES)
    return Keys([key, *ring.by_id.values()])


def _refuse_command(home: Home, verb: str) -> None:
    if home.settings["key.command"]:
        raise CmemError(
            "the keys come from key.command, which cmem cannot write to",
            f"`cmem key {verb} --print` prints the new code for your secret manager",
        )


def import_(home: Home, theirs: Keys) -> Ring:
    _refuse_command(home, "import")
    path, damaged = home.key_path, None
    with disk.locked(home.folders.lock("keys"), home.lock_wait):
        fresh = not path.exists()
        if fresh:  # `publish` never overwrites: a first run may be making its key right now
            _drop_sealed_state(home)
            disk.publish(path, theirs.dump())
        try:
            ours = keys.load(path)
        except NoKey:
            ours, damaged = None, path.with_name(f"{path.name}.damaged-{os.urandom(3).hex()}")
            disk.replace(damaged, path.read_bytes())
        ring = merged(ours, theirs)
        if not ours or ring.by_id.keys() != ours.by_id.keys():
            _save(home, ours, ring)
    mark_advised(home)
    added = [name for name in theirs.by_id if fresh or not ours or name not in ours.by_id]
    own = [name for name in ring.by_id if name not in theirs.by_id]
    return Ring(ring.current_id, list(ring.by_id), added=added, own=own, damaged=damaged)


def rotate(home: Home) -> Keys:
    _refuse_command(home, "rotate")
    with disk.locked(home.folders.lock("keys"), home.lock_wait):
        old = Home().keys  # Reread the keys: another process may have rotated them.
        ring = rotated(old)
        _save(home, old, ring)
    return ring


def _save(home: Home, old: Keys | None, ring: Keys) -> None:
    """The new ring is made durable and read back before it takes the place of the old, in one rename."""
    path, switching = home.key_path.resolve(), not old or old.current != ring.current
    as_code = old and not path.read_bytes().lstrip().startswith(b"{")
    with disk.staged(path, f"{code(ring)}\n".encode() if as_code else ring.dump()) as partial:
        if not (read := keys.load(partial)) or list(read.by_id.items()) != list(ring.by_id.items()):
            raise CmemError(f"the new keys did not read back from {path.parent}", "nothing was changed; check the disk")
        if switching:
            _drop_sealed_state(home)
        os.replace(partial, path)
    if switching:
        _drop_sealed_state(home)  # again, for what a reader has written meanwhile
    if path == home.own_key_path.resolve():
        _remove_copies(path.parent)


def _remove_copies(folder: Path) -> None:
    """Remove the partial key files that a kill in the middle of `_save` leaves behind."""
    for left in folder.glob(f".*{disk.PARTIAL}"):
        with suppress(OSError):
            if left.read_bytes().startswith(b'{\n  "current"'):
                left.unlink()


def _drop_sealed_state(home: Home) -> None:
    """The cache is sealed under the current key. Left under an old one, it would be out of `forget`'s reach."""
    for name in disk.names_in(home.folders.cache):
        if (home.folders.cache / name).is_dir() and (name in ("shared", "unsaved") or name.startswith("p")):
            disk.remove(home.folders.cache / name)
    disk.remove(home.folders.state / "prompts")


def mark_advised(home: Home) -> None:
    with suppress(OSError):
        disk.write_state(home.folders.state / "backup-advised", {})


def backup_advice(home: Home) -> str:
    """The reminder to back up the key. Given once, and never if the key was exported, imported or is managed."""
    managed = home.settings["key.command"] or home.settings["key.file"]
    if managed or not home.key_path.exists() or (home.folders.state / "backup-advised").exists():
        return ""
    mark_advised(home)
    return BACKUP
