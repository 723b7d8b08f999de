"""The sealed messages between the lead and one group."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import ValidationError

from sava.commands.sealed import seal, unseal
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.incidents import INCIDENTS
from sava.core.tasks.contract import GroupStatus, LogbookNumbers
from sava.core.tasks.events import Kind, MailEvent, MessageRejected, MessageSent, context, sender
from sava.core.tasks.groups import AUDITOR
from sava.core.tasks.keys import forged
from sava.core.tasks.state import TASKS, Assignment, Mail, Task
from sava.core.values import Refused, Value, first_cause

Content = TypeVar("Content", bound=Value)


class Exchange:
    """Make one for each decision. Its append counts only if nothing else was said since it was made."""

    def __init__(self, site: Site, task: Task, part: Assignment, actor: str) -> None:
        self.site, self.task, self.part = site, task, part
        self._origin, self._head = task.opened.sequel(actor), task.heads.get(part.group, 0)
        self.ids = {"task": task.id, "group": part.group}

    async def record(self, event: MailEvent) -> bool:
        return await self.site.append_at(await self.site.mirror(TASKS), event, self._origin, self._head) is not None

    async def send(self, kind: Kind, content: Value, answers: int = 0) -> bool:
        task, group = self.task.id, self.part.group
        bound = context(task, group, kind, answers, self._head)
        box = await seal(self.site, content.model_dump_json(), bound, sender(kind, group), group)
        return await self.record(MessageSent(task=task, group=group, kind=kind, answers=answers, box=box))

    async def reject(self, mail: Mail, refusal: Refused) -> None:
        await self.record(MessageRejected(**self.ids, message=mail.seq, problem=refusal.problem))


async def fetch(site: Site, task: Task, group: str, mail: Mail) -> MessageSent:
    record = await site.log.next(MailEvent(task=task.id, group=group).subject, mail.seq - 1)
    if record is None or not isinstance(record.event, MessageSent):
        raise forged()
    return record.event


async def read_mail(site: Site, task: Task, group: str, mail: Mail, shape: type[Content]) -> Content:
    """Raises `Refused` unless it is genuine, in its place, open to the auditor, and strictly of that shape."""
    box = (await fetch(site, task, group, mail)).box
    bound = context(task.id, group, mail.kind, mail.answers, mail.after)
    content = await unseal(site, box, bound, sender(mail.kind, group), mail.seq)
    if not any(reader.startswith(f"{AUDITOR}.") for reader in box.readers):
        raise Refused("no_auditor", en="It is not sealed to the auditor.", ru="Не зашифровано для аудитора.")
    try:
        return shape.model_validate_json(content, strict=True)
    except ValidationError as error:
        cause = first_cause(error)
        raise Refused("schema", en=f"It breaks the schema: {cause}.", ru=f"Нарушена схема: {cause}.") from None


async def require_sources(site: Site, report: GroupStatus) -> None:
    ids = [source.id for source in report.sources]
    channels, last = (await site.state(CATALOGUE)).channels, (await site.state(INCIDENTS)).last_number
    known = {f"channel:{pv}" for pv in _of("channel", ids) if pv in channels}
    known |= {f"incident:{number}" for number in _of("incident", ids) if int(number) <= last}
    if numbers := list(map(int, _of("logbook", ids))):
        known |= {f"logbook:{number}" for number in await (await site.port(LogbookNumbers)).among(numbers)}
    if unknown := next((id for id in ids if id not in known), None):
        raise Refused("no_source", en=f"The source {unknown} does not exist.", ru=f"Источника {unknown} не существует.")


def _of(kind: str, ids: Iterable[str]) -> list[str]:
    return [id.removeprefix(f"{kind}:") for id in ids if id.startswith(f"{kind}:")]
