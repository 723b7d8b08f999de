"""Words that the watchdog's requests share: numbers of things, subsystems, and until when."""

from datetime import UTC, datetime, timedelta

from sava.core.facility import About
from sava.core.subsystems import Subsystems
from sava.core.words import numbers, slots
from sava.core.words.sentence import Phrases, Sentence

NUMBER = Phrases("number|no|#|№|номер")
UNTIL = Phrases("until|till|til|through|до")
AHEAD = Phrases("next|ближайший|следующий")
TONIGHT = Phrases("tonight|overnight|for the night|during the night|на ночь|сегодня ночью|этой ночью|ночью")
TODAY = Phrases("today|rest of the day|до конца дня|сегодня")
AROUND_DEVICE = Phrases("group|system|subsystem|группа|система|подсистема")


def numbers_in(sentence: Sentence) -> tuple[int, ...]:
    """The whole numbers that are left, unless another word is too: that one may own them, as in "pickup 5"."""
    own = sentence.copy()
    own.take_all(NUMBER)
    found = [(value, span) for value, span in numbers.every(own) if value >= 1 and value.is_integer()]
    own.drop(*(index for _, span in found for index in span))
    if not found or own.leftover():
        return ()
    sentence.unread = own.unread
    return tuple(int(value) for value, _ in found)


def subsystems_in(sentence: Sentence) -> tuple[str, ...]:
    known = sentence.world.facility[Subsystems].all
    if found := slots.choices(sentence, {name: slots.phrases(one.words) for name, one in known.items()}):
        sentence.take_all(AROUND_DEVICE)
    return found


def take_end(sentence: Sentence, *, lengths: bool) -> datetime | None:
    """ "Until 18:00", "tonight" or "for the next hour"; with `lengths`, also "for an hour"."""
    for word in sentence.find_all(UNTIL):
        tail = sentence.only(index for index in sentence.unread if index >= word.start)
        if (until := slots.moment(tail, "future")) and word.start not in tail.unread:
            sentence.drop(*(i for i in list(sentence.unread) if i >= word.start and i not in tail.unread))
            return until
    local = sentence.world.now.astimezone(sentence.world.facility[About].timezone)
    for words, hour in ((TONIGHT, 8), (TODAY, 0)):
        if sentence.take(words):
            end = local.replace(hour=hour, minute=0, second=0, microsecond=0)
            return (end if end > local else end + timedelta(days=1)).astimezone(UTC)
    ahead = sentence.find(AHEAD)
    if ahead or lengths:
        first = ahead.start if ahead else 0
        tail = sentence.only(index for index in sentence.unread if index >= first)
        if length := slots.duration(tail):
            sentence.drop(*(i for i in list(sentence.unread) if i >= first and i not in tail.unread))
            return sentence.world.now + length
    return None
