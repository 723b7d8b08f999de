"""Finding channels for a text that is about nothing else."""

import re

from sava.core.finding.atoms import Word, split
from sava.core.finding.choice import Choice, Chooser
from sava.core.finding.index import Index

LONGEST_TEXT = 2000
_CHUNK = re.compile(r"[^\s,;?!()\"«»]*[^\s,;?!()\"«».:]")
_WORD = re.compile(r"\d+\.\d+|[^\W_]+(?:['’][a-z]+)?|[&/#№]")


def search(index: Index, text: str, prefix: str = "") -> Choice:
    """Words, whole names, parts of names and patterns with `*`, in any mix."""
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
    choice = Chooser(index, free=True).choose(words)
    if exact and not choice.numbered:
        return Choice(tuple(dict.fromkeys(exact)))
    return choice._replace(names=tuple(dict.fromkeys((*exact, *choice.names))))
