"""The facility's documents: which there are, what a search finds in them, and what people thought of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from pydantic import Field

from sava.core.events import Event, Fold, Record
from sava.core.reply import File, Source
from sava.core.values import Problem, Refused, Value, digest

ENDINGS = (".pdf", ".docx", ".md", ".markdown", ".rst", ".html", ".htm", ".txt")
LARGEST_DOCUMENT_BYTES = 100 * 2**20
LONGEST_QUESTION = 2000
PROGRESS = "documents.progress"  # the shelf's key for `Progress`


class Section(Value):
    heading: str = ""
    page: int | None = None
    text: str


class Content(Value):
    """What was read from a document. It is kept in the object store, and citations open it."""

    title: str = ""
    sections: tuple[Section, ...]
    unread_pages: tuple[int, ...] = ()  # pictures, with no text to read


class Document(Value):
    source: str  # a path or a URL; a later document with the same source replaces this one
    title: str
    base: str  # the knowledge base: a name that people chose, a space or a project
    content: str  # the SHA-256 of its `Content`
    original: str = ""  # the SHA-256 of its file, if it came as one
    updated: str = ""  # ISO 8601
    feed: str = ""  # the folder, space or project that it follows; its removal there removes it here
    remote_id: str = ""
    stamp: str = ""  # changes whenever it changes in the feed

    @property
    def version(self) -> str:
        return digest(self.source, self.base, self.title, self.content, self.original)[:24]


class DocumentsChanged(Event):
    aggregate = "corpus"
    added: tuple[Document, ...] = ()
    removed: tuple[str, ...] = ()  # sources


@dataclass
class Corpus:
    documents: dict[str, Document] = field(default_factory=dict)  # by source
    current: dict[str, Document] = field(default_factory=dict)  # the same, by version
    versions: dict[str, Document] = field(default_factory=dict)  # all that there ever were
    seq: int = 0  # of its last change


def _evolve(corpus: Corpus, record: Record[DocumentsChanged]) -> Corpus:
    for source in (*record.event.removed, *(document.source for document in record.event.added)):
        if old := corpus.documents.pop(source, None):
            del corpus.current[old.version]
    for document in record.event.added:
        version = document.version
        corpus.documents[document.source] = corpus.current[version] = corpus.versions[version] = document
    corpus.seq = record.seq
    return corpus


CORPUS: Fold[Corpus] = Fold((DocumentsChanged,), Corpus, _evolve)


class Progress(Value):
    """How far the index is. It is complete once `seq` has reached the corpus's."""

    seq: int = 0
    signature: str = ""  # of the model and the chunking rules
    done: float = 0
    total: int = 0
    fetching_model: bool = False
    problem: Problem | None = None  # why some documents are searched by keywords only, or not at all


class Passage(Source):
    text: str
    quote: str  # the sentences of `text` that best answer
    base: str = ""
    score: float = 0
    confidence: float = 0  # from 0 to 1, that it answers
    answers: bool = False


class Found(Value):
    answerable: bool = False
    passages: tuple[Passage, ...] = ()  # the best first, even if they do not answer
    method: Literal["hybrid", "keywords"] = "keywords"
    reranked: bool = False
    rewritten: bool = False
    unread: tuple[Problem, ...] = ()  # why some attached files were left out
    indexing: bool = False  # the index is still behind the corpus


class Library(Protocol):
    async def search(
        self, question: str, *, within: str = "", rerank: bool = False, attached: Sequence[File] = (), limit: int = 3
    ) -> Found:
        """`within` is a knowledge base, or part of a source or title. `attached` files are searched with the rest."""


class QuestionAsked(Event):
    aggregate = "question.{id}"
    id: str
    text: str
    answered: bool
    sources: tuple[str, ...]


class AnswerRated(Event):
    aggregate = "question.{id}"
    id: str
    helpful: bool
    comment: str = Field(default="", max_length=2000)


def unreadable(en: str, ru: str) -> Refused:
    return Refused("bad_document", en=en, ru=ru)


def is_document(name: str) -> bool:
    """Whether a file in a folder is worth reading. Hidden files and editors' locks are not."""
    return name.lower().endswith(ENDINGS) and not name.startswith((".", "~$"))
