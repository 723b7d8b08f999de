"""Sentences and rules in this process, on the twin's catalogue, with no server."""

from datetime import UTC, datetime

from sava.core.catalogue import Catalogue
from sava.core.config import Facility
from sava.core.reply import Focus
from sava.core.words.sentence import Sentence, World, language_of

NOW = datetime(2026, 3, 11, 16, 30, tzinfo=UTC)  # a Wednesday


def sentence(text, now=NOW, zone="UTC"):
    world = World(Catalogue(), Facility(f'[facility]\ntimezone = "{zone}"'), Focus(), now)
    return Sentence.of(text, language_of(text, "en"), world)
