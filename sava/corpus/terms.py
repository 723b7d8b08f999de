"""The words by which text is found: stems, exact names, and spellings that survive a change of alphabet."""

import re
from functools import lru_cache

from sava.core.words.sentence import stem

WORD = re.compile(r"[^\W_]+")
# Channel names, error codes and the like: joined by : or _, or holding both letters and digits.
_NAME = re.compile(r"[A-Za-z0-9](?:[\w\-:.{}]*[A-Za-z0-9}])?", re.ASCII)
_EXACT = re.compile(r"(?=.*[A-Za-z])(?:.*[:_]|(?=.{3}).*[A-Za-z]-?\d)")
_CYRILLIC = re.compile("[а-яА-Я]")
STOP = frozenset(
    """a about after all also am an and any are as at be been before being but by can could did do does doing during
    explain for from had has have he her him his how i if in into is it its many may me much must my not of on one or
    our please shall she should so some such tell than that the their them then there these they this those to us was we
    were what when where which who whom whose why will with would you your s t
    а бы был была были было быть в вам во вот все вы где да для до его ее ей ему если есть же за зачем и из или им их
    к как какая каким какими каких какие какое какого какой каком какому какую каков какова каково каковы кем когда кого
    кому которая которого которое которой котором которые который которых кто куда ли мне можно мы на надо над нам не
    него нет но нужно о об объясни он она они оно от откуда по под пожалуйста после почему при про расскажи с сколько
    со та так также такое такой те то тот у чего чем чему что чтобы эта эти это этого этой этом этот я""".split()  # noqa: SIM905
)
_LATIN = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхыэ", "abvgdeeziiklmnoprstufhie", strict=True))
    | {"ж": "j", "ц": "s", "ч": "ch", "ш": "sh", "щ": "sh", "ю": "u", "я": "a", "ь": "", "ъ": ""}
)
_ALIKE = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("ph", "f"), ("th", "t"), ("x", "ks"), ("qu", "kv"), ("w", "v"), ("y", "i"), ("dj", "g"), ("j", "g"),
        ("tio", "sio"), ("c(?=[ei])", "s"), ("ch?|q", "k"), ("z", "s"), ("^h", "g"), ("ee|ea", "i"), ("oo|ou", "u"),
        (r"(\D)\1", r"\1"),
    )
]  # fmt: skip


@lru_cache(maxsize=200_000)
def term(word: str) -> str:
    """Empty for a word that says nothing of the topic."""
    word = word.casefold().replace("ё", "е")
    return "" if word in STOP or len(word) > 40 else stem(word)


def stems(text: str) -> list[str]:
    return list(filter(None, map(term, WORD.findall(text))))


def names(text: str) -> list[str]:
    """What must match exactly: `BPM1:X` is not `BPM10:X`."""
    return [name.casefold() for name in _NAME.findall(text) if not name.isalpha() and _EXACT.match(name[:80])]


@lru_cache(maxsize=200_000)
def sound(word: str) -> str:
    """«клистрон» and "klystron" come out the same."""
    word = word.translate(_LATIN)
    for spelling, alike in _ALIKE:
        word = spelling.sub(alike, word)
    return word


def sound_key(word: str) -> str:
    """What the index keeps of a stem's sound; empty where the likeness would be chance."""
    return f"~{sound(word)[:5]}" if len(word) > 3 and word.isalpha() else ""


def index_terms(text: str) -> list[str]:
    words = stems(text)
    exact = [f"={name}" for found in names(text) for name in {found, found.partition(".")[0]}]  # NAME.FIELD is NAME too
    return [*words, *exact, *filter(None, map(sound_key, set(words)))]


def is_russian(text: str) -> bool:
    """Russian technical text is full of Latin names, so a fifth of the letters is enough."""
    return len(_CYRILLIC.findall(text[:600])) * 5 > min(len(text), 600)
