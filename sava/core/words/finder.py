"""Which channels a sentence means."""

import re
from collections.abc import Sequence

from sava.core.facility import About
from sava.core.finding.atoms import Word, split
from sava.core.finding.choice import Choice, Chooser
from sava.core.finding.index import Index, index_of, is_indexed
from sava.core.values import Unclear
from sava.core.words.sentence import Sentence

# A larger catalogue is indexed in the background, since every request would wait for it.
INDEXED_AT_ONCE = 2000
_REMEMBERED = 500
_LIST = re.compile(r"\d+(,\d+)+")


def channels(
    sentence: Sentence, among: Sequence[str] | None = None, *, writing: bool = False, like: Sequence[str] = ()
) -> tuple[str, ...]:
    """Take the words that name channels, and leave all others.

    `among` narrows the choice. `writing` prefers setpoints. `like` are the channels spoken of last, for follow-ups.
    """
    world = sentence.world
    catalogue, prefix = world.catalogue, world.facility[About].prefix
    ready = catalogue.size <= INDEXED_AT_ONCE or is_indexed(catalogue, world.facility)
    index = index_of(catalogue, world.facility) if ready else None
    named = {at: token.text.removeprefix(prefix) for at, token in sentence if token.kind == "name"}
    for at, name in named.items():
        if index and len(named) < 20 and name not in index.position:
            named[at] = _spelt_out(name, index)
    sentence.drop(*named)
    if index is None or not sentence.unread:
        return tuple(named.values())
    question = tuple(words_of(sentence)), None if among is None else tuple(among), writing, tuple(like)
    if question not in index.answers:  # several rules ask the same of one sentence
        if len(index.answers) > _REMEMBERED:
            index.answers.clear()
        chooser = Chooser(index, among=None if among is None else index.of_names(among), writing=writing)
        index.answers[question] = chooser.choose(list(question[0]), index.of_names(like) if like else 0)
    choice: Choice = index.answers[question]
    if named and not choice.numbered:  # in "the pickups A:X and B:X" the words only introduce the names
        if not index.of_names(named.values()) & ~choice.fitting:
            sentence.drop(*(at for at in choice.tokens if at < min(named)))
        return tuple(named.values())
    if choice.missing:
        raise Unclear("no_device", en="There is no such device. Which one?", ru="Такого устройства нет. Какое?")
    sentence.drop(*choice.tokens)
    sentence.drop(*(at for at, token in sentence if token.text == "_" and {at - 1, at + 1} <= choice.tokens))
    return tuple(dict.fromkeys((*named.values(), *choice.names)))


def _spelt_out(name: str, index: Index) -> str:
    """The one catalogued name that this is, or is the end of, in any case. Any other name is taken as it stands."""
    fits = [full for full in index.names(index.like(name)) if full.casefold().endswith(name.casefold())]
    return fits[0] if len(fits) == 1 else name


def words_of(sentence: Sentence) -> list[Word]:
    words: list[Word] = []
    opening = next((at for at in range(len(sentence.tokens)) if at not in sentence.idle), 0)
    for at, token in sentence:
        gap = sentence.text[sentence.tokens[at - 1].end : token.start] if at - 1 in sentence.unread else "…"
        if token.text == "_":
            continue
        if token.kind == "word":
            words += split(token.text, at, gap, at <= opening)
        elif _LIST.fullmatch(token.text) and token.text[0] != "0" and words and words[-1].text[-1] in "sыи":
            first, *others = token.text.split(",")  # "pickups 3,4"
            words += [Word(first, at, gap), *(Word(number, at, ",") for number in others)]
        else:
            words.append(Word(token.text, at, gap))
    return words
