"""Finding channels for a text that is about nothing else."""

import re
from itertools import chain, islice

from sava.core.finding import grammar
from sava.core.finding.atoms import Term, Word, atoms, split
from sava.core.finding.choice import MOST_WORDS, Choice, Chooser
from sava.core.finding.index import Index

LONGEST_TEXT = 2000
_CHUNK = re.compile(r"[^\s,;?!()\"«»]*[^\s,;?!()\"«».:]")
_WORD = re.compile(r"\d+\.\d+|[^\W_]+(?:['’][a-z]+)?|[&/#№]")


def search(index: Index, text: str, prefix: str = "") -> Choice:
    """Words, whole names, parts of names and patterns with `*`, in any mix."""
    words, exact = _words(index, _without_purpose(index, text), prefix)
    choice = Chooser(index, free=True).choose(words)
    if exact and not choice.numbered:
        return Choice(tuple(dict.fromkeys(exact)))
    return choice._replace(names=tuple(dict.fromkeys((*exact, *choice.names))))


def _without_purpose(index: Index, text: str) -> str:
    """Of "the correctors, so that I can fix the vertical orbit", only the plane still says which are wanted."""

    def terms(part: str) -> list[Term]:
        return [term for atom in atoms(_words(index, part, "")[0][:MOST_WORDS], index, True) for term in atom.terms]

    for aim in chain(grammar.PREAMBLE.finditer(text), islice(grammar.PURPOSE.finditer(text), 3)):
        wanted = {term.kind for term in terms(text[: aim.start()] or text[aim.end() :])}
        if wanted & {"device", "quantity"} and not any(map(str.isdigit, aim[0])):
            kept = (term.text for term in terms(aim[0]) if term.kind in {"plane", "machine", "place"} - wanted)
            return " ".join((text[: aim.start()].rstrip(", "), *kept, text[aim.end() :]))
    return text


def _words(index: Index, text: str, prefix: str) -> tuple[list[Word], list[str]]:
    """The words, and the whole names."""
    words: list[Word] = []
    exact, end = [], 0
    for chunk in _CHUNK.finditer(text):
        name = chunk[0].removeprefix(prefix)
        if name in index.position and not (name.isalpha() and name[1:].islower()):
            exact.append(name)
        elif "*" in name or (re.search(r"\w[:_]\w|\w-\w+-\w", name) and index.like(name)):
            words.append(Word(f"={name}", len(words), text[end : chunk.start()]))
        else:
            for word in _WORD.finditer(text, *chunk.span()):
                whole = [Word(word[0], len(words))] if "." in word[0] else None
                words += whole or split(word[0].replace("’", "'"), len(words), text[end : word.start()])
                end = word.end()
        end = chunk.end()
    return words, exact
