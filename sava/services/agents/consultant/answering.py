"""Answering a question from the documents."""

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.files import may_open
from sava.commands.model import has_model, word
from sava.core.document_settings import DocumentSettings
from sava.core.documents import CORPUS, LONGEST_QUESTION, Found, Library, Passage, QuestionAsked, is_document
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args
from sava.core.reply import File, Offer, Reply, Source, say
from sava.core.talk import TALKS, Talk
from sava.core.values import Text
from sava.corpus.citations import INSTRUCTIONS, Answer, checked, disagreeing, material
from sava.services.agents.consultant import agent
from sava.services.agents.consultant.rating import rating_offers

DEADLINE_S = 150
SURE_FROM = 0.8
REWRITE = (
    "Rewrite the last question, from an accelerator's control room, as one self-contained search query in the same "
    "language. Resolve pronouns by the earlier questions, spell out abbreviations, and keep names and codes unchanged. "
    "Reply with the query alone."
)


class Query(Args):
    question: str = Field(min_length=1, max_length=LONGEST_QUESTION, pattern=r"\S")
    within: str = Field(default="", max_length=500, description="Only this knowledge base, or document by its name.")
    rewrite: bool | None = Field(default=None, description="Have the language model reword the question first.")
    rerank: bool | None = Field(default=None, description="Have a second model reorder the best passages.")


class FileSearch(Query):
    """Answer from the facility's documents: how to do something, what something means, why it happens."""


class FindPassages(Query):
    """Give the three best passages for a text, as they stand."""


@agent.tool(
    Role.KNOWLEDGE, Text(en="How do I measure the emittance?", ru="Как измерить эмиттанс?"), deadline_s=DEADLINE_S
)
async def file_search(args: FileSearch, call: Call) -> Reply:
    talk = (await call.site.state(TALKS)).get(call.actor) or Talk()
    found, notes = await _search(args, call, talk)
    cited = [passage for passage in found.passages if passage.answers]
    cited += [passage for passage in found.passages if cited and not passage.answers]
    if cited:
        blocks = await _answer(args.question, cited, call)
    elif found.passages or (await call.site.state(CORPUS)).current:
        blocks = [call.t("The documents don't cover this.", "В документах об этом не сказано.")]
    else:
        en = "There are no documents yet: add some with `sava docs add`."
        blocks = [call.t(en, "Документов пока нет: добавьте их командой `sava docs add`.")]
    names = tuple(dict.fromkeys(passage.source for passage in cited))
    await call.site.once(
        QuestionAsked(id=call.id, text=args.question, answered=bool(cited), sources=names), call.origin
    )
    return say(
        *blocks,
        *notes,
        sources=tuple(Source(**passage.model_dump(include=set(Source.model_fields))) for passage in cited),
        offers=rating_offers(call.id, call.lang)
        if cited
        else (Offer(words=call.t("What can you do?", "Что ты умеешь?")),),
        data={"answer": call.id, "answerable": found.answerable, "method": found.method},
    )


@agent.tool(Role.KNOWLEDGE, for_model=False, deadline_s=DEADLINE_S)
async def find_passages(args: FindPassages, call: Call) -> Reply:
    found, notes = await _search(args, call, Talk())
    verdict = (
        [] if found.answerable else [call.t("Probably not covered. The nearest:", "Ответа, видимо, нет. Ближайшее:")]
    )
    listed = [f"[{n}] {_place(one, call)} ({one.source})\n{one.quote}" for n, one in enumerate(found.passages, start=1)]
    return say(*verdict, *listed, *notes, data=found.model_dump(mode="json"))


async def _search(args: Query, call: Call, talk: Talk) -> tuple[Found, list[str]]:
    site, question, notes = call.site, args.question, []
    settings = site.settings[DocumentSettings]
    rerank = settings.rerank if args.rerank is None else args.rerank
    if settings.rewrite if args.rewrite is None else args.rewrite:
        earlier = [exchange.request.text for exchange in talk.exchanges[-4:-1]]
        if reworded := await word(site, call.origin, "rewrite", REWRITE, question, material=earlier, seconds=20):
            question = " ".join(reworded.split())[:500]
            notes.append(call.t(f"Searched for: {question}", f"Поисковый запрос: {question}"))
        else:
            notes.append(call.t("No model reworded the question.", "Вопрос не переформулирован: модель недоступна."))
    library, attached = await site.port(Library), await _attached(call, talk)
    found = await library.search(question, within=args.within, rerank=rerank, attached=attached)
    notes += [problem(call.lang) for problem in found.unread]
    if found.method == "keywords" and (found.passages or (await site.state(CORPUS)).current):
        en = "Searched by keywords only: no embedding model is at hand, so the other language may be missed."
        notes.append(call.t(en, "Поиск только по словам: модели эмбеддингов нет, другой язык мог быть пропущен."))
    elif found.indexing:
        en = "Indexing is not finished, so something may be missed."
        notes.append(call.t(en, "Индексация не закончена, что-то могло быть пропущено."))
    if rerank and found.passages and not found.reranked:
        notes.append(call.t("Not reranked: its model is not at hand yet.", "Без переранжирования: его модели ещё нет."))
    return found.model_copy(update={"rewritten": question != args.question}), notes


async def _attached(call: Call, talk: Talk) -> list[File]:
    """The documents attached anywhere in this conversation."""
    earlier = [file for exchange in talk.exchanges for file in exchange.request.files]
    files = [file for file in dict.fromkeys((*earlier, *call.record.event.files)) if is_document(file.name)]
    role = (await call.site.state(PEOPLE))[call.actor]
    return [file for file in files if await may_open(call.site, file.sha256, call.actor, role)]


async def _answer(question: str, passages: list[Passage], call: Call) -> list[str]:
    written, blocks, others = await _written(question, passages, call), [], []
    if not written and max(passage.confidence for passage in passages) < SURE_FROM:
        blocks.append(
            call.t(
                "The nearest that the documents have; it may not answer:",
                "Ближайшее в документах; возможно, это не ответ:",
            )
        )
    if conflict := (written and written.disagree) or disagreeing(passages):
        which = ", ".join(f"[{number}]" for number in sorted(set(conflict)))
        en = f"The sources {which} disagree: compare their dates before you act."
        blocks.append(call.t(en, f"Источники {which} расходятся: сравните их даты, прежде чем действовать."))
    if written:
        blocks.append(" ".join(f"{claim.text} [{claim.source}]" for claim in written.claims))
        blocks.append(call.t("Worded by the language model from:", "Ответ составлен языковой моделью по источникам:"))
    quoted = [n for n, passage in enumerate(passages, start=1) if passage.answers and not written][:2]
    for number, passage in enumerate(passages, start=1):
        proofs = [claim.quote for claim in written.claims if claim.source == number] if written else []
        if number in (*quoted, *conflict):
            proofs = proofs or [passage.quote]
        if quotes := [call.t(f"“{proof}”", f"«{proof}»") for proof in dict.fromkeys(proofs)]:
            blocks.append("\n".join((f"[{number}] {_place(passage, call)} ({passage.source})", *quotes)))
        else:
            others.append(f"[{number}] {_place(passage, call)}")
    if others:
        blocks.append(call.t("See also: ", "См. также: ") + "; ".join(others))
    if not written and has_model(call.site):
        en = "The language model gave no answer that the sources bear out, so these are their own words."
        blocks.append(call.t(en, "Языковая модель не дала ответа, подтверждённого источниками, поэтому даны цитаты."))
    return blocks


async def _written(question: str, passages: list[Passage], call: Call) -> Answer | None:
    instructions = INSTRUCTIONS + call.t("English.", "Russian.")
    text = await word(call.site, call.origin, "answer", instructions, question, material=material(passages), seconds=60)
    return checked(text, passages) if text else None


def _place(passage: Passage, call: Call) -> str:
    page = call.t(f"page {passage.page}", f"стр. {passage.page}") if passage.page else ""
    return ", ".join(filter(None, (passage.title, passage.heading, page, passage.date)))
