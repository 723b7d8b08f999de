"""Answering one request."""

from contextlib import suppress

from sava.commands.calls import dispatch
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.events import Record
from sava.core.facility import FACILITY
from sava.core.people import PEOPLE, Role
from sava.core.ports import Conflict
from sava.core.reply import Reply, ToolCall, merge, say
from sava.core.snapshots import SNAPSHOTS
from sava.core.talk import TALKS, Talk
from sava.core.turns import ReplyComposed, RequestReceived
from sava.core.values import Trouble, Unclear
from sava.core.words.sentence import Sentence, World
from sava.core.words.understand import understand
from sava.services.agents.router import agent
from sava.services.agents.router.help import not_understood


@agent.on(RequestReceived)
async def answer(site: Site, record: Record[RequestReceived]) -> None:
    request = record.event
    try:
        calls = [request.call] if request.call else await _by_rules(site, record)
        facts = {"turn": request.turn, "lang": request.lang, "files": request.files}
        facts["chosen_by"] = "person" if request.call else "rules"
        # In order, and named after the turn, so that a turn picked up after a restart repeats nothing.
        replies = [
            await dispatch(site, call, record.sequel(), id=f"{request.turn}-{number}", **facts)
            for number, call in enumerate(calls, start=1)
        ]
        if not calls:
            role = (await site.state(PEOPLE)).get(record.actor, Role.KNOWLEDGE)
            replies = [not_understood(request, site.registry.tools_for(role))]
    except Trouble as trouble:
        if trouble.problem.code == "log_unreachable":
            raise
        words = trouble.problem(request.lang)
        replies = [say(words, question=words) if isinstance(trouble, Unclear) else say(words, problem=trouble.problem)]
    reply: Reply = merge(replies, lang=request.lang, machine=site.machine)
    with suppress(Conflict):  # it was answered before a restart
        await site.log.append(ReplyComposed(turn=request.turn, reply=reply), record.sequel(), after=record.seq)


async def _by_rules(site: Site, record: Record[RequestReceived]) -> list[ToolCall]:
    talk = (await site.state(TALKS)).get(record.actor) or Talk()
    snapshots = tuple(saved.event.name for saved in await site.state(SNAPSHOTS))
    world = World(await site.state(CATALOGUE), await site.state(FACILITY), talk.focus, record.at, snapshots)
    sentence = Sentence.of(record.event.text, record.event.lang, world)
    return [args.call() for args in understand(sentence, site.registry)]
