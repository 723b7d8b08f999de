"""The index on this machine: tantivy for words, exact vectors in memory, and SQLite for the chunks themselves."""

import fcntl
import itertools
import shutil
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import tantivy
from tantivy import Occur, Query

from sava.corpus.chunking import Chunk
from sava.corpus.index import BY_MEANING, BY_WORDS, Shard, dump, load
from sava.corpus.meaning import Floats, chunk_vector
from sava.corpus.terms import index_terms

TABLES = """
    PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS shards (version TEXT PRIMARY KEY, count INTEGER, vectors BLOB);
    CREATE TABLE IF NOT EXISTS chunks (version TEXT, number INTEGER, body BLOB, PRIMARY KEY (version, number));
"""


class EmbeddedIndex:
    def __init__(self, root: Path, signature: str) -> None:
        folder = self._claim(root) / signature
        for other in folder.parent.iterdir():
            if other.is_dir() and other != folder:
                shutil.rmtree(other)
        try:
            self._open(folder)
        except (ValueError, sqlite3.DatabaseError):  # it is only a copy of what the object store holds
            shutil.rmtree(folder)
            self._open(folder)
        self._matrix: tuple[Floats, list[str], list[int]] | None = None

    def _claim(self, root: Path) -> Path:
        """A folder that no other process of this installation is using."""
        for slot in itertools.count():
            (root / str(slot)).mkdir(parents=True, exist_ok=True)
            self._lock = (root / str(slot) / "lock").open("a")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._lock.close()
        return root / str(slot)

    def _open(self, folder: Path) -> None:
        (folder / "words").mkdir(parents=True, exist_ok=True)
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("version", stored=True, tokenizer_name="raw", index_option="basic")
        schema.add_integer_field("number", stored=True)
        schema.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
        self._schema = schema.build()
        self._words = tantivy.Index(self._schema, str(folder / "words"))
        self._words.config_reader("manual")
        self._writer = self._words.writer(64_000_000, 1)
        self._db = sqlite3.connect(folder / "chunks.db")
        self._db.executescript(TABLES)
        self._vectors = {
            version: np.frombuffer(vectors, np.float32).reshape(count, -1)
            for version, count, vectors in self._db.execute("SELECT * FROM shards WHERE vectors IS NOT NULL")
        }

    def held(self) -> dict[str, bool]:
        return {version: version in self._vectors for (version,) in self._db.execute("SELECT version FROM shards")}

    def put(self, shards: Sequence[Shard]) -> None:
        self._forget([shard.version for shard in shards])
        for shard in shards:
            for number, chunk in enumerate(shard.chunks):
                terms = " ".join(index_terms(chunk.wording))
                self._writer.add_document(tantivy.Document(version=shard.version, number=number, terms=terms))
        self._commit()
        with self._db:  # last, since a row in `shards` says that the version is whole
            for version, embedded, chunks in shards:
                rows = ((version, number, dump(chunk)) for number, chunk in enumerate(chunks))
                self._db.executemany("INSERT INTO chunks VALUES (?, ?, ?)", rows)
                if embedded:
                    self._vectors[version] = np.stack([chunk_vector(chunk.meaning) for chunk in chunks])
                vectors = self._vectors[version].tobytes() if embedded else None
                self._db.execute("INSERT INTO shards VALUES (?, ?, ?)", (version, len(chunks), vectors))

    def remove(self, versions: Collection[str]) -> None:
        self._forget(versions)
        self._commit()

    def _forget(self, versions: Collection[str]) -> None:
        self._matrix = None
        with self._db:
            for version in versions:
                self._db.execute("DELETE FROM shards WHERE version = ?", (version,))
                self._db.execute("DELETE FROM chunks WHERE version = ?", (version,))
                self._writer.delete_documents_by_term("version", version)
                self._vectors.pop(version, None)

    def _commit(self) -> None:
        self._writer.commit()
        self._words.reload()

    def frequencies(self, terms: Sequence[str]) -> tuple[int, list[int]]:
        searcher = self._words.searcher()
        # Tantivy's own frequencies go on counting deleted chunks until it merges them away.
        found = (searcher.search(Query.term_query(self._schema, "terms", term, "basic"), 1) for term in terms)
        return searcher.num_docs, [result.count for result in found]  # type: ignore[attr-defined]

    def candidates(
        self, terms: Mapping[str, float], vector: Floats | None, among: Collection[str] | None
    ) -> list[Chunk]:
        keys = self._by_words(terms, among) + ([] if vector is None else self._by_meaning(vector, among))
        select = "SELECT body FROM chunks WHERE version = ? AND number = ?"
        return [load(body) for key in dict.fromkeys(keys) for (body,) in self._db.execute(select, key)]

    def _by_words(self, terms: Mapping[str, float], among: Collection[str] | None) -> list[tuple[str, int]]:
        each = (Query.boost_query(Query.term_query(self._schema, "terms", t, "freq"), w) for t, w in terms.items())
        query = Query.boolean_query([(Occur.Should, one) for one in each])
        if among is not None:
            chosen = Query.const_score_query(Query.term_set_query(self._schema, "version", list(among)), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, chosen)])
        searcher = self._words.searcher()
        found = (searcher.doc(address) for _, address in searcher.search(query, BY_WORDS, count=False).hits)
        return [(hit["version"][0], hit["number"][0]) for hit in found]

    def _by_meaning(self, vector: Floats, among: Collection[str] | None) -> list[tuple[str, int]]:
        if not self._vectors:
            return []
        if self._matrix is None:
            starts = [0, *itertools.accumulate(map(len, self._vectors.values()))]
            matrix, versions = np.concatenate(list(self._vectors.values())), list(self._vectors)
            self._vectors = dict(zip(versions, np.split(matrix, starts[1:-1]), strict=True))  # one copy in memory
            self._matrix = matrix, versions, starts
        matrix, versions, starts = self._matrix
        nearness = matrix @ vector
        if among is not None:
            nearness[~np.repeat([version in among for version in versions], np.diff(starts))] = -np.inf
        rows = np.argpartition(-nearness, min(BY_MEANING, len(nearness) - 1))[:BY_MEANING]
        rows = rows[nearness[rows] > -np.inf]
        owners = np.searchsorted(starts, rows, side="right") - 1
        return [(versions[owner], int(row) - starts[owner]) for row, owner in zip(rows, owners, strict=True)]
