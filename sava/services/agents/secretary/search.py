"""Searching the logbook, and telling who changed a channel."""

from typing import Any

from pydantic import Field
from sqlalchemy import Connection

from sava.commands.calls import Call
from sava.core.channels import Pv
from sava.core.facility import FACILITY, About
from sava.core.notes import MOST_TAGS, Tag, When
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, say
from sava.core.subsystems import Subsystems
from sava.core.values import Text
from sava.projections import logbook, setpoints
from sava.projections.entry_words import tell_changes, tell_entries
from sava.projections.logbook import Entry, Kind
from sava.projections.search import Span, changes_in, exists, expand, search, with_corrections
from sava.projections.setpoints import Changed
from sava.projections.terms import exact
from sava.projections.views import Views
from sava.services.agents.secretary import agent
from sava.services.agents.secretary.notes import Which, entry_of, require_subsystem
from sava.services.agents.secretary.precedents import precedents
from sava.services.agents.secretary.wording import Group, people_called, understand

ME, LONGEST_SEARCH, MOST_CHANNELS, MOST_CHANGES, MOST_ENTRIES = "me", 1000, 500, 200, 200


class LogSearch(Args):
    """Search the logbook; tell who changed a channel and who confirmed it; or whether something happened before."""

    text: str = Field(default="", max_length=LONGEST_SEARCH, description="Words, names and #tags; all must occur.")
    pvs: tuple[Pv, ...] = Field(default=(), max_length=MOST_CHANNELS, description="Any one of these channels.")
    person: str | None = Field(default=None, max_length=80, description="Who wrote, asked or confirmed; or `me`.")
    subsystem: str | None = Field(default=None, description="What it is filed under.")
    tags: tuple[Tag, ...] = Field(default=(), max_length=MOST_TAGS)
    kind: Kind | None = None
    attachments: bool = Field(default=False, description="Only entries that have some.")
    start: When | None = None
    end: When | None = None
    changes: bool = Field(default=False, description="List setpoint changes, SAVA's and outside ones, and by whom.")
    earlier: bool = Field(default=False, description="Has it happened before? With no text, what was last at issue.")
    entry: Which | None = Field(default=None, description="Show this one entry in full.")
    before: int | None = Field(default=None, ge=1, lt=2**62, description="Only entries with a lower number.")
    limit: int = Field(default=20, ge=1, le=MOST_ENTRIES)

    def but(self, words: str, **changed: Any) -> Offer:
        return Offer(words=words, call=self.model_copy(update=changed).call())


async def _filters(args: LogSearch, call: Call) -> list[Group]:
    groups = [Group(f"#{tag}", [(exact("tag", tag),)]) for tag in args.tags]
    if args.person:
        called = [call.actor] if args.person == ME else people_called(args.person, await call.site.state(PEOPLE))
        groups.append(Group(", ".join(names := called or [args.person]), [(exact("by", name),) for name in names]))
    if args.subsystem:
        require_subsystem(subsystems := (await call.site.state(FACILITY))[Subsystems], args.subsystem)
        groups.append(Group(subsystems.title(args.subsystem)(call.lang), [(exact("in", args.subsystem),)]))
    if args.kind:
        groups.append(Group("", [(exact("kind", args.kind),)]))
    if args.attachments:
        groups.append(Group(call.t("attachments", "вложения"), [(exact("has", "file"),)]))
    if args.pvs:
        said = ", ".join((*args.pvs[:3], *["…"] * (len(args.pvs) > 3)))
        groups.append(Group(said, [(exact("pv", pv),) for pv in args.pvs]))
    return groups


def _sought(groups: list[Group], span: Span, about: About) -> str:
    """Said back, so that a misunderstanding shows."""
    times = " — ".join(about.clock(at) if at else "…" for at in span) if any(span) else ""
    said = "; ".join(filter(None, (*(group.said for group in groups), times)))
    return f" ({said})" if said else ""


def _data(found: list[Entry], **more: Any) -> dict[str, Any]:
    return {"entries": [entry.model_dump(mode="json") for entry in found], **more}


@agent.tool(Role.OBSERVER, Text(en="Who changed CL1 today?", ru="Кто менял CL1 сегодня?"))
async def log_search(args: LogSearch, call: Call) -> Reply:
    views, about = await call.site.port(Views), (await call.site.state(FACILITY))[About]
    if args.entry:
        entry = await entry_of(call, args.entry)
        blocks = await views.query(lambda connection: expand(connection, entry, about, call.lang))
        return say(*blocks, data=_data([entry], entry=entry.number))
    if args.earlier:
        return await precedents(call, args.text, args.pvs, Span(args.start, args.end))
    wanted, filters = await understand(call, args.text), await _filters(args, call)
    return await (_changes if args.changes else _entries)(args, call, wanted.groups, filters, about)


async def _entries(args: LogSearch, call: Call, words: list[Group], filters: list[Group], about: About) -> Reply:
    span, groups, views = Span(args.start, args.end), [*words, *filters], await call.site.port(Views)
    if args.text.strip() and not groups:
        words = groups = [Group(args.text.strip(), [(exact("word", "that no entry has"),)])]

    def look(connection: Connection) -> tuple[list[Entry], int | None]:
        found = search(connection, [group.ways for group in groups], span, args.limit + 1, args.before)
        shown = logbook.latest_that_fit(found[-args.limit :])
        return with_corrections(connection, shown), shown[0].number if len(shown) < len(found) else None

    def loosen(connection: Connection) -> list[Offer]:
        alone = [g for g in words[:4] if exists(connection, [g.ways, *(f.ways for f in filters)], span)]
        offers = [args.but(call.t(f"Only “{g.said}”", f"Только «{g.said}»"), text=g.said) for g in alone]
        if any(span) and exists(connection, [group.ways for group in groups], Span()):
            offers.append(args.but(call.t("At any time", "За всё время"), start=None, end=None))
        return offers

    (found, before), sought = await views.query(look), _sought(groups, span, about)
    data = _data(found, before=before)
    if not found:
        nothing = call.t(f"No logbook entry matches{sought}.", f"В журнале ничего не найдено{sought}.")
        return say(nothing, data=data, offers=await views.query(loosen))
    lead = ("The latest entries", "Последние записи") if before else ("Logbook entries", "Записи журнала")
    offers = [args.but(call.t("Earlier entries", "Более ранние записи"), before=before)] if before else []
    return say(f"{call.t(*lead)}{sought}:", tell_entries(found, about, call.lang), data=data, offers=offers)


async def _changes(args: LogSearch, call: Call, words: list[Group], filters: list[Group], about: About) -> Reply:
    span, c, views = Span(args.start, args.end), setpoints.setpoints.c, await call.site.port(Views)
    query = [group.ways for group in (*words, *filters)]
    written = [(exact("wrote", pv),) for pv in args.pvs] or [(exact("kind", "action"),)]

    def look(connection: Connection) -> tuple[list[Entry], list[Changed], list[Entry]]:
        actions = search(connection, [*query, written], span, args.limit + 1, args.before)
        conditions = span.holds(c.at), *[c.pv.in_(args.pvs)] * bool(args.pvs)
        anyone = not (args.person or words or args.subsystem or args.tags)
        outside = setpoints.outside(connection, *conditions, limit=args.limit + 1) if anyone else []
        notes = search(connection, [*query, [(exact("kind", "note"),)]], span, 5) if args.pvs else []
        return logbook.latest_that_fit(actions), outside, with_corrections(connection, notes)

    actions, outside, notes = await views.query(look)
    changes = sorted((*changes_in(actions, args.pvs), *outside), key=lambda change: change.at)
    # Each source was cut on its own, so the list is whole only after the later of the two cuts.
    cuts = [source[0].at for source in (actions, outside) if len(source) > args.limit]
    shown = [change for change in changes if not cuts or change.at > max(cuts)][-MOST_CHANGES:]
    sought, more = _sought([*words, *filters], span, about), len(shown) < len(changes)
    lead = ("The latest changes", "Последние изменения") if more else ("Changes", "Изменения")
    blocks: list[Block] = [call.t(f"SAVA has seen no change{sought}.", f"SAVA не видела изменений{sought}.")]
    if shown:
        blocks = [f"{call.t(*lead)}{sought}:", tell_changes(shown, about, call.lang)]
    if any(change.outside for change in shown):
        en = "Channel Access does not say who made an outside change."
        blocks.append(call.t(en, "Channel Access не сообщает, кто менял значение вне SAVA."))
    if notes:
        blocks += [call.t("Claimed in notes:", "Со слов людей:"), tell_entries(notes, about, call.lang, kinds=False)]
    offers = [args.but(call.t("Earlier changes", "Более ранние изменения"), end=max(cuts))] if cuts else []
    data = _data(sorted((*actions, *notes), key=lambda e: e.number), changes=[c.model_dump(mode="json") for c in shown])
    return say(*blocks, data=data, offers=offers, pvs=args.pvs)
