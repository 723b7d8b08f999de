"""The logbook's word index: FTS5 in SQLite and GIN in PostgreSQL, over terms that are cut here for both."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Index, Table, cast, literal_column
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateTable

from sava.core.words.tokens import stem
from sava.projections.tables import Words, key, metadata

MOST_TERMS = 30_000  # PostgreSQL takes 1 MB of them
NAME = re.compile(r"(?<![\w.{}\[\]<>-])[A-Za-z0-9][\w.{}\[\]<>-]{0,120}+(?<![^!-~])(?::[\w.{}\[\]<>-]+)++", re.ASCII)
WORD = re.compile(r"[^\W_]+")
_SAME_LOOK = str.maketrans("авекмнорстху", "abekmhopctxy")
_BY_SOUND = str.maketrans("абвгдезиклмнопрстуфх", "abvgdeziklmnoprstufh")

# Every group must be met, by any one of its alternatives, with all of that alternative's terms.
Query = Sequence[Sequence[Sequence[str]]]

entry_terms = Table(
    "entry_terms",
    metadata,
    key("rowid"),  # the entry's number, under the name that FTS5 gives it
    Column("terms", Words().with_variant(TSVECTOR(), "postgresql")),
    Index("entries_by_term", "terms", postgresql_using="gin", postgresql_with={"fastupdate": "off"}).ddl_if(
        dialect="postgresql"
    ),
)


@compiles(CreateTable, "sqlite")
def _create(create: CreateTable, compiler: Any, **options: Any) -> str:
    if create.element is entry_terms:
        return "CREATE VIRTUAL TABLE entry_terms USING fts5(terms, content='', detail=none, tokenize=ascii)"
    return str(compiler.visit_create_table(create, **options))


@lru_cache(maxsize=20_000)
def exact(kind: str, value: str) -> str:
    """A term for a whole name, which no database can cut at a colon or take for an operator."""
    return blake2b(f"{kind} {value.casefold()}".encode(errors="replace"), digest_size=8).hexdigest()


@lru_cache(maxsize=20_000)
def term(word: str) -> str:
    return stem(word)[:40]


def spellings(word: str) -> set[str]:
    """«ПК5» and «РК5», typed in Cyrillic, are both PK5."""
    own = term(word)
    return {own} if own.isalpha() else {own, own.translate(_BY_SOUND), own.translate(_SAME_LOOK)}


def words(text: str) -> list[str]:
    return WORD.findall(text)


def names(text: str) -> list[str]:
    """What looks like a channel's name, and is no time of day."""
    found = (name.rstrip(".-") for name in NAME.findall(text)) if ":" in text else ()
    return [name for name in found if re.search("[A-Za-z]", name)]


@lru_cache(maxsize=20_000)
def _of_chunk(chunk: str) -> frozenset[str]:
    whole = (exact("pv", pv) for name in names(chunk) for pv in (name, name.partition(".")[0]))  # NAME.VAL is NAME
    return frozenset((*whole, *(one for word in words(chunk) for one in spellings(word))))


def indexed(text: str, exactly: Iterable[str]) -> str:
    terms = set(exactly).union(*(_of_chunk(chunk[:300]) for chunk in text.split()))
    return " ".join(terms if len(terms) <= MOST_TERMS else sorted(terms)[:MOST_TERMS])


def matching(connection: Connection, query: Query) -> ColumnElement[bool]:
    """Terms hold only letters and digits, so a person's text can't become the index's syntax."""
    postgres = connection.dialect.name == "postgresql"
    both, either, quoted = (" & ", " | ", "'{}'") if postgres else (" AND ", " OR ", '"{}"')
    groups = (either.join(f"({both.join(map(quoted.format, terms))})" for terms in group) for group in query)
    text = both.join(f"({group})" for group in groups)
    if postgres:
        return entry_terms.c.terms.bool_op("@@")(cast(text, TSQUERY))
    return literal_column(entry_terms.name).bool_op("MATCH")(text)
