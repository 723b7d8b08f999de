"""Fitting a prompt into the model's window. Some servers cut it silently, and may cut the request itself."""

import re
from collections.abc import Sequence

from sava.core.model import Message
from sava.core.values import Failed

SHORTENED = "\n[shortened to fit]"
MESSAGE_TOKENS, IMAGE_TOKENS = 12, 1000
_PIECE = re.compile(r" ?[A-Za-z]{1,4}|[\"':,{}\[\]]{1,2} ?|.", re.DOTALL)


def tokens_in(text: str) -> int:
    """More than usual tokenizers count: a token for four Latin letters, and one for each digit or other letter."""
    return _PIECE.subn("", text)[1]


def size(messages: Sequence[Message]) -> int:
    return sum(
        MESSAGE_TOKENS * (1 + len(message.calls))
        + tokens_in(message.text + "".join(asked.tool + asked.arguments for _, asked in message.calls))
        + IMAGE_TOKENS * bool(message.image)
        for message in messages
    )


def fit(messages: Sequence[Message], room: int) -> list[Message]:
    """The instructions and the request stay whole, or nothing is sent."""
    kept = [message._replace(text=message.text[: 5 * room + 1]) for message in messages]  # what is cut can't fit
    while size(kept) > room and kept[1:] and kept[1].spare == "history":
        del kept[1:3]  # a request and its reply: chat templates want the two to alternate
    if size(kept) <= room:
        return kept
    material = sorted((i for i, m in enumerate(kept) if m.spare == "material"), key=lambda i: len(kept[i].text))
    free = room - size([m._replace(text=SHORTENED) if m.spare == "material" else m for m in kept])
    if free < 0:
        raise Failed("model_window", en="the request is too long for it", ru="запрос для неё слишком длинный")
    for done, index in enumerate(material):
        pieces = _PIECE.findall(kept[index].text)
        share = min(len(pieces), free // (len(material) - done))
        if share < len(pieces):
            kept[index] = kept[index]._replace(text="".join(pieces[:share]) + SHORTENED)
        free -= share
    return kept
