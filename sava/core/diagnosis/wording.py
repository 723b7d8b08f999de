"""Sentences with figures, made in both languages at once."""

from collections.abc import Iterable

from sava.core.channels import show
from sava.core.values import Text


def said(en: str, ru: str, **parts: object) -> Text:
    def fill(form: str, lang: str) -> str:
        return form.format_map({k: getattr(v, lang) if isinstance(v, Text) else v for k, v in parts.items()})

    return Text(en=fill(en, "en"), ru=fill(ru, "ru"))


def amount(value: object, units: str = "", digits: int = 3) -> Text:
    return Text(en=show(value, units, "en", digits), ru=show(value, units, "ru", digits))


def lapse(seconds: float) -> Text:
    if abs(seconds) < 180:
        return said("{n} s", "{n} с", n=round(seconds))
    return said("{n} min", "{n} мин", n=round(seconds / 60))


def joined(texts: Iterable[Text], by: str = ", ") -> Text:
    parts = list(texts)
    return Text(en=by.join(text.en for text in parts), ru=by.join(text.ru for text in parts))
