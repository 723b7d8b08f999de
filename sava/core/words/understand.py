"""Choosing the rule that best accounts for a sentence."""

from sava.core.registry import Args, Registry
from sava.core.values import Unclear
from sava.core.words.sentence import Phrases, Sentence, tokenize

YES = Phrases("yes|yes please|confirm|i confirm|да|подтверждаю|да подтверждаю")
NO = Phrases("no|reject|cancel|нет|отмена|отклоняю")
POLITE = Phrases("can you|could you|would you|можешь|можете")


def is_only(phrases: Phrases, text: str) -> bool:
    """Whether the text is one of the phrases and nothing else, not even a question mark."""
    tokens = tokenize(text[:100])
    return "?" not in text and bool(tokens) and phrases.find(tokens, typos=False) == range(len(tokens))


def understand(sentence: Sentence, registry: Registry) -> list[Args]:
    """The calls that the sentence asks for, or none. Raises `Unclear` if the best reading needs an answer first."""
    asks = not sentence.take(POLITE) and sentence.text.rstrip().endswith("?")
    best: tuple[tuple[int, int, int], list[Args] | Unclear] | None = None
    for rule in registry.rules:
        trigger = sentence.find(rule.phrases) if rule.phrases else range(len(sentence.tokens), 0)
        if trigger is None:
            continue
        own = sentence.copy()
        own.drop(*trigger)
        heard: list[Args] | Unclear
        try:
            found = rule.hear(own)
            heard = [found] if isinstance(found, Args) else list(found or ())
        except Unclear as question:
            heard = question
        left = len(own.leftover())
        # A negation or a "what if" is a word left over, so it never becomes a proposal.
        writes = isinstance(heard, list) and any(registry.tool(type(args).__name__).writes for args in heard)
        if not heard or (left and (writes or rule.whole)) or (writes and asks) or left * 2 > len(sentence.tokens):
            continue
        rank = (left, trigger.start, -len(trigger))
        if best is None or rank < best[0]:
            best = rank, heard
    if best is None:
        return []
    if isinstance(best[1], Unclear):
        raise best[1]
    return best[1]
