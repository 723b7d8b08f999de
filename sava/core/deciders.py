"""Every decision about a run: may it start, may this write go, did it land, and how did it end."""

import math
from collections.abc import Sequence
from datetime import datetime

from sava.core.channels import Reading, Scalar, show
from sava.core.digits import digits_for
from sava.core.drafts import step_allowed
from sava.core.envelope import (
    CONSENT_FRESH,
    Bound,
    Consents,
    Envelope,
    EnvelopeConfirmed,
    require_digest,
    require_unexpired,
)
from sava.core.outcomes import tell_outcome
from sava.core.people import People, Role, require_role
from sava.core.policy import Rules
from sava.core.ports import PutStatus
from sava.core.procedures import Report, Write
from sava.core.runs import (
    EnvelopeVoided,
    Machine,
    Outcome,
    Run,
    RunFinished,
    RunInterrupted,
    RunReviewed,
    RunStarted,
    StopRequested,
    WriteApplied,
    WriteFailed,
    WriteIntended,
    WriteOutcomeUnknown,
    WriteSettled,
)
from sava.core.values import MachineKind, Problem, Refused


class Fenced(Exception):
    """Another controller has taken this run over; whoever gets this must do nothing more."""


def own_run(machine: Machine, run_id: str) -> Run:
    if machine.running is None or machine.running.id != run_id:
        raise Fenced(run_id)
    return machine.running


def same(a: object, b: object, precision: float = 0, tolerance: float = 0) -> bool:
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=precision, abs_tol=tolerance)
    return a == b


def require_free(machine: Machine, restores: str | None) -> None:
    if (run := machine.run) is None or (run.interrupted and run.id == restores):
        return
    who, what = run.started.actor, run.started.event.purpose
    if run.interrupted:
        raise Refused(
            "unreviewed",
            en=f"Run {run.id} ({what.en}) was interrupted. First restore it, or close it: `sava review {run.id}`.",
            ru=f"Запуск {run.id} ({what.ru}) прерван. Верните уставки или закройте его: `sava review {run.id}`.",
        )
    raise Refused(
        "busy",
        en=f"Equipment busy: {what.en} ({who}, run {run.id}).",
        ru=f"Оборудование занято: {what.ru} ({who}, запуск {run.id}).",
    )


def _require_rule(rules: Rules, bound: Bound) -> None:
    if rules.require_writable(bound.pv) != bound.rule:
        raise Refused(
            "policy_changed",
            en=f"The policy for {bound.pv} has changed since the proposal.",
            ru=f"Политика для {bound.pv} изменилась после предложения.",
        )


def _require_unmoved(bound: Bound, expected: Scalar | None, present: Reading) -> Scalar:
    if present.value is None or isinstance(present.value, tuple):
        raise Refused("not_connected", en=f"{bound.pv} is not connected.", ru=f"Нет соединения с {bound.pv}.")
    if not bound.rule.command and not same(present.value, expected, bound.precision):
        digits = digits_for(expected, present.value)
        was, now = show(expected, digits=digits), show(present.value, bound.units, digits=digits)
        raise Refused(
            "moved",
            en=f"{bound.pv} was changed meanwhile, from {was} to {now}.",
            ru=f"Значение {bound.pv} тем временем изменилось: было {was}, стало {now}.",
        )
    return present.value


def decide_start(
    machine: Machine,
    envelope: Envelope,
    consents: Consents,
    *,
    kind: MachineKind,
    people: People,
    rules: Rules,
    present: Sequence[Reading],
    now: datetime,
) -> RunStarted | EnvelopeVoided:
    """Recheck everything that the proposal and the consent assumed. `present` is a fresh reading of each bound."""
    names = tuple(consent.actor for consent in consents)
    facts = {"run": envelope.id, "purpose": envelope.purpose, "subsystem": envelope.subsystem, "confirmed_by": names}
    try:
        confirmations = [consent.event for consent in consents if isinstance(consent.event, EnvelopeConfirmed)]
        if len(confirmations) != len(consents) or len(set(names)) < envelope.consents_needed:
            raise Refused("no_consent", en="The proposal lacks consent.", ru="Предложение не подтверждено.")
        if envelope.machine != kind:
            raise Refused("other_machine", en="It was proposed for another machine.", ru="Это для другой машины.")
        for name, confirmation in zip(names, confirmations, strict=True):
            require_role(people, name, Role.OPERATOR)
            require_digest(envelope, confirmation.digest)
        require_unexpired(envelope, now)
        if abs(now - consents[-1].at) > CONSENT_FRESH:
            raise Refused(
                "stale_consent",
                en="The consent reached the controller too late.",
                ru="Подтверждение дошло до контроллера слишком поздно.",
            )
        require_free(machine, envelope.restores)
        for bound, reading in zip(envelope.bounds, present, strict=True):
            _require_rule(rules, bound)
            _require_unmoved(bound, bound.start, reading)
    except Refused as refusal:
        reply = tell_outcome(envelope, "refused", (), refusal.problem, Report(), interrupted=False)
        ending = {"outcome": "refused", "problem": refusal.problem, "reply": reply}
        return EnvelopeVoided.model_validate(facts | ending | {"open_run": machine.run and machine.run.id})
    return RunStarted.model_validate(facts | {"touches": (*envelope.bound_of, *envelope.disturbs)})


def require_unhalted(run: Run) -> None:
    if run.halt or run.unsettled:
        raise Refused("halted", en="The run was halted.", ru="Запуск остановлен.")


def decide_write(
    run: Run, envelope: Envelope, rules: Rules, write: Write, old: Reading, now: datetime
) -> WriteIntended:
    """Admit one write under the confirmed envelope, or raise `Refused`; never clamp it."""
    require_unhalted(run)
    require_unexpired(envelope, now)
    if run.writes >= envelope.max_writes:
        raise Refused("exhausted", en="The confirmed writes are used up.", ru="Разрешённые записи исчерпаны.")
    bound = envelope.bound_of.get(write.pv)
    if bound is None or not _inside(bound, write.value):
        raise Refused(
            "outside_envelope",
            en=f"{write.pv} = {write.value} is outside what was confirmed.",
            ru=f"{write.pv} = {write.value} выходит за подтверждённые границы.",
        )
    _require_rule(rules, bound)
    last = run.changes[write.pv].to if write.pv in run.changes else bound.start
    start = _require_unmoved(bound, last, old)
    # The channel's type may have rounded the last value, which must not make a ramp's next step too large.
    if not step_allowed(bound.rule, start if bound.rule.command or last is None else last, write.value):
        raise Refused("step", en=f"The step of {write.pv} is too large.", ru=f"Шаг {write.pv} слишком велик.")
    return WriteIntended(
        run=run.id, number=run.writes + 1, pv=write.pv, old=start, value=write.value, units=bound.units
    )


def _inside(bound: Bound, value: Scalar) -> bool:
    if bound.low is None or bound.high is None or isinstance(value, str):
        return value == bound.to
    # Asked as "is it inside?" so that NaN is refused too. Only floating types have a precision.
    return bound.low <= value <= bound.high and (bound.precision > 0 or value == int(value))


def follows(bound: Bound, value: Scalar, readback: Reading) -> bool:
    return readback.valid and same(readback.value, value, bound.precision, bound.rule.tolerance or 0)


def judge_write(intent: WriteIntended, bound: Bound, status: PutStatus | None, seen: Sequence[Reading]) -> WriteSettled:
    """Only proof makes a write applied. `status` is None when the process that sent it died."""
    pv, (own, *readbacks) = intent.pv, seen
    facts = {"run": intent.run, "number": intent.number, "pv": pv, "readings": seen}
    wanted = show(intent.value, intent.units)

    def settled(kind: type[WriteSettled], code: str, en: str, ru: str) -> WriteSettled:
        return kind.model_validate(facts | {"problem": Problem(code=code, en=f"{pv}: {en}.", ru=f"{pv}: {ru}.")})

    if status == "not_sent":
        return settled(
            WriteFailed,
            "not_sent",
            "not connected or without access rights, nothing written",
            "нет соединения или прав доступа, ничего не записано",
        )
    if status == "rejected":
        return settled(WriteFailed, "rejected", "not applied, the IOC refused it", "не применено, IOC отклонил запись")
    if status != "completed" or own.flaw == "no_answer":
        return settled(
            WriteOutcomeUnknown,
            "unknown",
            f"outcome unknown, {wanted} may have been written; it now reads: {own.show('en')}",
            f"исход неизвестен, {wanted} могло быть записано; сейчас: {own.show('ru')}",
        )
    if not bound.rule.command and not (own.valid and same(own.value, intent.value, bound.precision)):
        en, ru = f"not applied, now {own.show('en')}, not {wanted}", f"не применено, {own.show('ru')} вместо {wanted}"
        return settled(WriteFailed, "differs", en, ru)
    for readback in readbacks:
        if not follows(bound, intent.value, readback):
            return settled(
                WriteOutcomeUnknown if readback.flaw == "no_answer" else WriteFailed,
                "readback",
                f"set to {wanted}, but its readback {readback.pv} shows: {readback.show('en')}",
                f"задано {wanted}, но {readback.pv} показывает: {readback.show('ru')}",
            )
    return WriteApplied.model_validate(facts)


CRASHED = Problem(
    code="interrupted",
    en="The controller stopped in the middle of the run. Nothing was resumed or undone.",
    ru="Контроллер остановился посреди запуска. Ничего не возобновлено и не отменено.",
)


def decide_end(run: Run, envelope: Envelope, report: Report, problem: Problem | None) -> RunFinished | RunInterrupted:
    """`problem` is why the procedure did not reach its end, if it did not."""
    halt = run.halt.event if run.halt else None
    outcome: Outcome = "applied" if problem is None and report.achieved else "failed"
    if isinstance(halt, WriteFailed | WriteOutcomeUnknown):
        outcome = "failed" if isinstance(halt, WriteFailed) else "unknown"
        interrupted, problem = outcome == "unknown" or problem == CRASHED, halt.problem
    elif interrupted := problem == CRASHED:
        outcome = "unknown"
    elif run.halt and problem:
        who = run.halt.actor
        outcome, problem = "stopped", Problem(code="stopped", en=f"Stopped by {who}.", ru=f"Остановил(а): {who}.")
    started, changes = run.started.event, tuple(run.changes.values())
    return (RunInterrupted if interrupted else RunFinished)(
        run=run.id,
        outcome=outcome,
        purpose=started.purpose,
        subsystem=started.subsystem,
        confirmed_by=started.confirmed_by,
        changes=changes,
        summary=report.summary,
        problem=problem,
        reply=tell_outcome(envelope, outcome, changes, problem, report, interrupted=interrupted),
    )


def decide_stop(machine: Machine) -> StopRequested:
    if machine.running is None:
        raise Refused("not_running", en="Nothing is running.", ru="Сейчас ничего не выполняется.")
    return StopRequested(run=machine.running.id)


def decide_review(machine: Machine, run_id: str | None, note: str) -> RunReviewed:
    run = machine.run
    if run is None or not run.interrupted or run_id not in (None, run.id):
        named = f" {run_id}" if run_id else ""
        raise Refused(
            "not_interrupted",
            en=f"There is no interrupted run{named} to review.",
            ru=f"Нет прерванного запуска{named}, ждущего разбора.",
        )
    return RunReviewed(run=run.id, note=note)
