"""The words for how a run ended. They come from the caputs, never from a model."""

from collections.abc import Sequence

from sava.core.channels import show
from sava.core.digits import digits_for
from sava.core.envelope import Envelope
from sava.core.procedures import Report
from sava.core.reply import Block, Offer, Reply, Table, ToolCall, table
from sava.core.runs import Change, Outcome
from sava.core.values import Lang, Problem, Text

OUTCOMES: dict[Outcome, Text] = {
    "applied": Text(en="Done", ru="Выполнено"),
    "refused": Text(en="Refused, nothing written", ru="Отказано, ничего не записано"),
    "failed": Text(en="Failed", ru="Не выполнено"),
    "unknown": Text(en="Outcome unknown", ru="Исход неизвестен"),
    "stopped": Text(en="Stopped", ru="Остановлено"),
}
PUT_BACK = Text(en="Put it back", ru="Верни как было")
AGAIN = Text(en="Propose it again", ru="Предложи снова")
COMMAND_SENT = Text(en="The command was sent.", ru="Команда отправлена.")


def changes_table(changes: Sequence[Change], lang: Lang) -> Table:
    header = ("Канал", "Было", "", "Стало", "Записей") if lang == "ru" else ("Channel", "From", "", "To", "Writes")

    def row(change: Change) -> tuple[str, ...]:
        ends = change.start, change.to
        start, to = (show(end, change.units, lang, digits_for(*ends)) for end in ends)
        return change.pv, start, "→", to, str(change.writes)

    return table(header, map(row, changes))


def tell_outcome(
    envelope: Envelope,
    outcome: Outcome,
    changes: Sequence[Change],
    problem: Problem | None,
    report: Report,
    *,
    interrupted: bool,
) -> Reply:
    lang, run = envelope.lang, envelope.id
    blocks: list[Block] = [f"{OUTCOMES[outcome](lang)}: {envelope.purpose(lang)}"]
    offers = []
    if problem:
        blocks.append(problem(lang))
    if changes:
        blocks.append(changes_table(changes, lang))
    commands = {bound.pv for bound in envelope.bounds if bound.rule.command}
    if commands and outcome == "applied":
        blocks.append(COMMAND_SENT(lang))
    if any(change.to != change.start and change.pv not in commands for change in changes):
        offers.append(Offer(words=PUT_BACK(lang), call=ToolCall(tool="Restore", args={"run": run})))
    if outcome == "refused":
        offers.append(Offer(words=AGAIN(lang), call=envelope.call))
    if interrupted:
        waits = Text(
            en=f"Other runs wait until this one is put back or reviewed: `sava review {run}`.",
            ru=f"Другие запуски ждут, пока вы не вернёте уставки или не закроете этот: `sava review {run}`.",
        )
        blocks.append(waits(lang))
        review = Text(en="I have reviewed the run", ru="Запуск разобран")
        offers.append(Offer(words=review(lang), call=ToolCall(tool="ReviewRun", args={"run": run})))
    return Reply(
        blocks=(*blocks, *report.blocks),
        offers=tuple(offers),
        problem=problem,
        data=report.data | {"run": run, "outcome": outcome},
        lang=lang,
        machine=envelope.machine,
    )
