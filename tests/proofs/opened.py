"""What someone with the key and every file can read."""

import json
import zlib

from cmem import __version__
from cmem.search.sealed import Damaged, SealedFile
from cmem.store.home import Home
from cmem.store.seal import Unreadable, canonical, unseal, unseal_blob


def records(machine):
    """Of every intact line in the store, tombstoned or not, unfinished files included."""
    keys, found = Home().keys, []
    for path in machine.store.rglob("*"):
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            try:
                found.append(unseal(keys, line, str(path.relative_to(machine.store))))
            except Unreadable:
                continue
    return found


def _plaintext(path, cache, key):
    data, name = path.read_bytes(), path.relative_to(cache).as_posix()
    if (blob := unseal_blob(key, f"{__version__} {name}", data)) is not None:
        return zlib.decompress(blob[1:]) if blob[:1] == b"z" else blob
    try:
        return SealedFile(path, key).read()
    except Damaged:  # a file that cannot be opened here could hide anything
        assert name == "CACHEDIR.TAG" or not data, f"cannot open cache/{name}"
        return data


def holding(machine, word):
    """The kinds of record and the files from which `word` can be recovered."""
    cache, key, word = machine.cmem_home / "cache", Home().keys.cache_key, word.lower().encode()
    found = {record.kind for record in records(machine) if word in canonical(record.body).lower()}
    for path in filter(lambda path: path.is_file(), cache.rglob("*")):
        if word in _plaintext(path, cache, key).lower():
            found.add(path.relative_to(cache).parts[1])
    return found | {path.name for path in machine.files_holding(word.decode())}


def exported(machine, project="shop"):
    """Each turn as its number and prompt, in the order of `export`."""
    lines = map(json.loads, machine.run("export", "-p", project).stdout.splitlines())
    return [(line["cmem"]["number"], line["content"]) for line in lines if line.get("role") == "user"]
