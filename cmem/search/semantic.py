"""A project's vectors. None are made, and no model is downloaded, until a search there asks for meaning by name."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cmem import disk
from cmem.errors import CmemError
from cmem.model import Progress
from cmem.search import encoder, ranker, update
from cmem.search.bm25 import Term
from cmem.search.corpus import Corpus
from cmem.search.encoder import Encoder, ModelFiles
from cmem.search.index import Snapshot
from cmem.search.query import Query
from cmem.search.sealed import Damaged
from cmem.search.vectors import Vectors
from cmem.store.project import ProjectStore

SAVE_EVERY = 10  # seconds of work that a kill can lose


def _asked(project: ProjectStore) -> Path:
    return project.home.folders.state / "semantic" / (project.id or "unsaved")


def _vectors(project: ProjectStore, files: ModelFiles) -> Vectors:
    return Vectors(project.cache / "vectors", project.cache_key, files.label)


def _ready(project: ProjectStore) -> ModelFiles | None:
    """The model, if it has been asked for and can run without a download. Imports nothing heavy."""
    asked = disk.read_state(_asked(project))
    if asked.get("model") != project.settings["search.model"]:
        return None
    files = ModelFiles(str(asked.get("network")), str(asked.get("tokenizer")))
    return files if all(Path(path).is_file() for path in files) and encoder.installed() else None


def _choose(project: ProjectStore, *, download: bool) -> ModelFiles:
    if files := _ready(project):
        return files
    files = encoder.fetch(project.settings["search.model"], download=download)
    encoder.load(files)
    disk.write_state(_asked(project), {"model": project.settings["search.model"], **files._asdict()})
    return files


def _contents(index: Snapshot) -> dict[int, int]:
    """Each text's fingerprint, to a document that has it."""
    column = index.column("content")
    return {column[document]: document for document in index.documents()}


def _embed(project: ProjectStore, index: Snapshot, files: ModelFiles, deadline: float, report: Progress | None) -> None:
    vectors, contents, reader = _vectors(project, files), _contents(index), Corpus(project, index)
    missing = sorted(contents.keys() - vectors.keys(), key=lambda key: index.column("time")[contents[key]])
    total = len(missing)
    while missing and time.monotonic() < deadline:
        model, made = encoder.load(files), {}
        pause = min(deadline, time.monotonic() + SAVE_EVERY)
        while missing and time.monotonic() < pause:
            key = missing.pop()  # the newest text first
            if parts := reader.read(contents[key]):
                made[key] = model.document(parts[:2])
            if report:
                report("embedding", total - len(missing), total)
        with update.lock(project):  # under the lock, no vector is written for a turn that was forgotten meanwhile
            wanted = made.keys() & _contents(update.as_it_is(project)).keys() - vectors.keys()
            vectors.add({key: made[key] for key in wanted}, model.width)


def embed_missing(project: ProjectStore, deadline: float, progress: Progress | None = None) -> None:
    """For the background job: until `time.monotonic()` passes the deadline, and only with a model that is on disk."""
    if project.settings["search.mode"] == "keyword" or not _asked(project).exists():
        return
    try:
        files = _choose(project, download=False)
    except CmemError:
        return
    update.use(project, lambda index: _embed(project, index, files, deadline, progress))


def progress(project: ProjectStore) -> tuple[int, int] | None:
    """How many documents have their vectors, and of how many; None where semantic search is not in use."""
    if files := _ready(project):
        with suppress(Damaged):
            contents = _contents(update.as_it_is(project))
            return len(contents.keys() & _vectors(project, files).keys()), len(contents)
    return None


def tidy(project: ProjectStore) -> None:
    """Erase every vector that is not of this model and a live document. The caller holds the index's lock."""
    if files := _ready(project):
        _vectors(project, files).tidy(_contents(update.as_it_is(project)))
    else:
        disk.remove(project.cache / "vectors")


def require(project: ProjectStore, index: Snapshot, query: Query, report: Progress | None) -> ranker.Meaning:
    """For a search that names a semantic mode: download the model if need be, and finish the vectors."""
    files = _choose(project, download=True)
    _embed(project, index, files, math.inf, report)
    return _meaning(encoder.load(files), _vectors(project, files), index, query)


def at_hand(project: ProjectStore, index: Snapshot, query: Query) -> ranker.Meaning | None:
    """For a search in `auto` mode: use the vectors that exist, if any."""
    with suppress(CmemError, ImportError):
        if (files := _ready(project)) and (vectors := _vectors(project, files)).keys():
            return _meaning(encoder.load(files), vectors, index, query)
    return None


def _meaning(model: Encoder, vectors: Vectors, index: Snapshot, query: Query) -> ranker.Meaning:
    def cosines(terms: Sequence[Term]) -> Mapping[int, float]:
        if not any(term.documents for term in terms) and (not terms or model.is_gibberish(query.text)):
            return {}
        vector = model.query(ranker.subject(index, query, terms))
        found, column = vectors.cosines(vector) if vector else {}, index.column("content")
        return {each: found[column[each]] for each in index.documents() if column[each] in found}

    return cosines
