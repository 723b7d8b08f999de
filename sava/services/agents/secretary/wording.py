"""Turning the words of a search into terms of the index."""

import re
from typing import NamedTuple

from sava.commands.calls import Call
from sava.core.facility import About
from sava.core.notes import hashtags
from sava.core.people import PEOPLE, People
from sava.core.subsystems import Subsystems
from sava.core.words.sentence import Sentence
from sava.corpus.terms import STOP, sound
from sava.projections import terms
from sava.projections.terms import exact, term
from sava.services.agents.secretary import claims
from sava.services.agents.secretary.vocabulary import Phrase, synonyms

MOST_GROUPS, MOST_CHANNELS, LONGEST_PHRASE = 12, 40, 3


class Group(NamedTuple):
    """One thing asked for, and the ways in which an entry may say it."""

    said: str
    ways: list[Phrase]
    known: bool = True  # it is a word of the trade, or a name


class Wanted(NamedTuple):
    groups: list[Group]
    pvs: tuple[str, ...]


def people_called(word: str, people: People) -> list[str]:
    """By the whole name or a part of it, in any case and either alphabet."""

    def forms(name: str) -> set[str]:
        return {sound(form).rstrip("aeiou") for form in (name.casefold(), term(name)) if len(form) > 2}

    whole, said = [name for name in people if name.casefold() == word.casefold()], forms(word) - {""}
    return whole or [name for name in people if any(said & forms(part) for part in terms.words(name))]


def _words(sentence: Sentence) -> list[tuple[int, str]]:
    """As the index cuts them, each with the token that it begins in."""
    starts = {place: index for index, token in sentence for place in range(token.start, token.end)}
    found = ((starts.get(word.start()), word[0]) for word in terms.WORD.finditer(sentence.text))
    return [(index, word) for index, word in found if index is not None and word.casefold() not in STOP]


async def understand(call: Call, text: str) -> Wanted:
    groups = [Group(f"#{tag}", [(exact("tag", tag),)]) for tag in hashtags(text)]
    sentence = await claims.read_text(call, re.sub(r"(?<!\S)#[^\W\d_][\w-]*", " ", text))
    facility, people = sentence.world.facility, await call.site.state(PEOPLE)
    named = [name.removeprefix(facility[About].prefix) for name in terms.names(sentence.text)]
    for name in named:  # the end of a catalogued name will do
        whole = [pv for pv in sentence.world.catalogue.channels if pv.endswith(f":{name}")][:MOST_CHANNELS]
        groups.append(Group(name, [(exact("pv", pv),) for pv in (name, facility[About].prefix + name, *whole)]))
    spans = [found.span() for found in terms.NAME.finditer(sentence.text) if terms.names(found[0])]
    sentence.drop(*(i for i, t in sentence if t.kind == "time" or any(a <= t.start < b for a, b in spans)))
    words, known = _words(sentence), synonyms(facility)
    pvs = claims.channels(sentence, MOST_CHANNELS)
    titles = {term(w): name for name, it in facility[Subsystems].all.items() for w in (name, it.title.en, it.title.ru)}
    while words:
        phrases = (tuple(term(word) for _, word in words[:size]) for size in range(LONGEST_PHRASE, 1, -1))
        phrase = next((phrase for phrase in phrases if phrase in known), (term(words[0][1]),))
        (index, word), ways = words[0], {phrase, *known.get(phrase, ())}
        if len(phrase) == 1:
            ways |= {(spelling,) for spelling in terms.spellings(word)}
            ways |= {(exact("by", name),) for name in people_called(word, people)}
            ways |= {(exact("in", titles[phrase[0]]),)} if phrase[0] in titles else set()
            if len(ways) == 1 and sentence.tokens[index].word == word.casefold():  # perhaps a slip
                ways |= {way for stem in sentence.stems[index] for way in known.get((stem,), ())}
        if index not in sentence.unread:
            ways |= {(exact("pv", pv),) for pv in pvs}
        groups.append(Group(" ".join(word for _, word in words[: len(phrase)]), sorted(ways), len(ways) > 1))
        del words[: len(phrase)]
    return Wanted(groups[:MOST_GROUPS], (*named, *pvs))
