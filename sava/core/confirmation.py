"""The text that a person confirms. Code writes all of it, and a consent names its digest."""

from sava.core.channels import show
from sava.core.digits import digits_for, show_span
from sava.core.drafts import Draft, Parameter
from sava.core.envelope import Bound, Envelope
from sava.core.facility import About
from sava.core.reply import MARKS, Block, table


def confirmation_text(envelope: Envelope, draft: Draft, about: About) -> tuple[Block, ...]:
    lang = envelope.lang

    def t(en: str, ru: str) -> str:
        return ru if lang == "ru" else en

    def row(bound: Bound) -> tuple[str, ...]:
        digits = digits_for(bound.start, bound.low, bound.high)
        target = show_span(bound.low, bound.high, bound.units, lang)
        if bound.to is not None:
            target = show(bound.to, bound.units, lang, digits=15)
        return bound.pv, show(bound.start, bound.units, lang, digits), "→", target

    def marked(parameter: Parameter) -> tuple[str, ...]:
        mark = t("requested", "задано") if parameter.requested else t("default", "по умолчанию")
        return parameter.name(lang), parameter.value, f"({mark})"

    exact = all(bound.to is not None for bound in envelope.bounds)
    header = t("Channel", "Канал"), t("Now", "Сейчас"), "", t("New", "Станет") if exact else t("Bounds", "Границы")
    until = about.clock(envelope.expires_at)
    return (
        f"{MARKS[envelope.machine](lang)} {t('Proposal', 'Предложение')} {envelope.id}: {envelope.purpose(lang)}",
        table(header, map(row, envelope.bounds)),
        *([table((), map(marked, draft.parameters))] if draft.parameters else []),
        *draft.details,
        t(
            f"Writes: at most {envelope.max_writes}. Valid until {until}.",
            f"Записей: не более {envelope.max_writes}. Действует до {until}.",
        ),
        *[t("Two operators must confirm.", "Нужно подтверждение двух операторов.")] * (envelope.consents_needed - 1),
        t("Confirm? (yes / no)", "Подтвердить? (да / нет)"),
    )
