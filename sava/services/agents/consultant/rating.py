"""What people thought of an answer, and the gaps that it shows."""

import re
from contextlib import suppress

from pydantic import Field

from sava.commands.calls import Call
from sava.core.documents import AnswerRated
from sava.core.people import Role
from sava.core.ports import Conflict
from sava.core.registry import Args
from sava.core.reply import Offer, Reply, say, table
from sava.core.talk import TALKS, Talk
from sava.core.values import Lang, Refused, Text
from sava.core.words.sentence import Sentence
from sava.projections.questions import gaps
from sava.projections.views import Views
from sava.services.agents.consultant import agent

HELPED = Text(en="That helped", ru="Ответ помог")
DID_NOT_HELP = Text(en="That did not help", ru="Ответ не помог")
# Matched on the raw text, since a comment keeps the person's own spelling.
_RATING = re.compile(
    r"\s*(?:thanks?(?: you)?\W+|спасибо\W+)?(?:"
    r"(?P<good>that (?:helped|was helpful)|(?:good|helpful) answer|(?:ответ помог|хороший ответ|это помогло))|"
    r"that (?:did not|didn['’]t) help|(?:bad|wrong|unhelpful) answer|(?:that|the) answer (?:is|was) (?:wrong|outdated)|"
    r"ответ (?:не помог|неверный|устарел)|(?:плохой|неверный|неправильный) ответ|это не помогло"
    r")\s*(?:[:,.!—-](?!\s*(?:revert|undo|put it back|верни|откати|отмени))\s*(?P<comment>.*))?",
    re.IGNORECASE | re.DOTALL,
)


class RateAnswer(Args):
    """Rate an answer from the documents."""

    helpful: bool
    comment: str = Field(default="", max_length=2000)
    answer: str = Field(default="", pattern=r"^[\w-]{0,80}$", description="Its id; by default, the latest.")


class DocumentGaps(Args):
    """List the questions that the documents did not answer, or answered badly."""


def rating_offers(answer: str, lang: Lang) -> tuple[Offer, ...]:
    both = (HELPED, True), (DID_NOT_HELP, False)
    return tuple(Offer(words=words(lang), call=RateAnswer(helpful=good, answer=answer).call()) for words, good in both)


@agent.hears("help|helpful|answer", "ответ|помогло")
def hear_rating(sentence: Sentence) -> RateAnswer | None:
    if not (said := _RATING.fullmatch(sentence.text)):
        return None
    sentence.rest()
    return RateAnswer.model_construct(helpful=bool(said["good"]), comment=(said["comment"] or "").strip())


@agent.tool(Role.KNOWLEDGE, for_model=False)
async def rate_answer(args: RateAnswer, call: Call) -> Reply:
    site = call.site
    talk = (await site.state(TALKS)).get(call.actor) or Talk()
    recent = [one.reply.data["answer"] for one in talk.exchanges if one.reply and "answer" in one.reply.data]
    id = args.answer or (recent[-1] if recent else "")
    history = await site.history(f"question.{id}") if id else []
    if not history or history[0].actor != call.actor:
        raise Refused("no_answer", en="There is no answer of yours to rate.", ru="Нет ответа, который можно оценить.")
    with suppress(Conflict):  # a double click
        rated = AnswerRated(id=id, helpful=args.helpful, comment=args.comment)
        await site.log.append(rated, call.origin, after=history[-1].seq)
    if args.helpful or args.comment:
        return say(call.t("Thank you, it is noted.", "Спасибо, записано."), data={"answer": id})
    en = "Noted as a gap in the documents. To add why, say “That did not help: …”."
    return say(
        call.t(en, "Отмечено как пробел в документах. Пояснить можно так: «Ответ не помог: …»."), data={"answer": id}
    )


@agent.hears(
    "documentation gaps|gaps in the documentation|gaps in the documents|gaps in the docs|unanswered questions",
    "пробелы в документации|пробелы в документах|вопросы без ответа",
)
def hear_gaps(sentence: Sentence) -> DocumentGaps:
    sentence.rest()
    return DocumentGaps()


@agent.tool(
    Role.OBSERVER, Text(en="Show the gaps in the documentation", ru="Покажи пробелы в документации"), for_model=False
)
async def document_gaps(args: DocumentGaps, call: Call) -> Reply:
    found = await (await call.site.port(Views)).query(gaps)
    data = {"gaps": [gap.model_dump(mode="json") for gap in found[:200]]}
    if not found:
        return say(call.t("No gaps are known.", "Пробелов не замечено."), data=data)
    why = {False: call.t("no answer", "нет ответа"), True: call.t("rated badly", "плохая оценка")}
    rows = (
        (f"{gap.times}×", why[gap.answered], gap.question[:150], "; ".join(gap.comments)[:300]) for gap in found[:30]
    )
    return say(call.t(f"Gaps: {len(found)}", f"Пробелов: {len(found)}"), table((), rows), data=data)
