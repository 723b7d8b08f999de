"""How people ask for an analysis."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sava.core.values import Unclear
from sava.core.words import finder, past, saved, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.comparing import USUAL_WINDOW_S, CompareBeforeAfter
from sava.services.agents.researcher.correlating import Correlate
from sava.services.agents.researcher.scans import AnalyseScan
from sava.services.agents.researcher.series import FitTrend, GetSpectrum, GetStatistics, OfChannels

STATISTICS = (
    "statistics|stats|statistical|median|percentile|quantile|histogram|distribution|standard deviation|std|stdev",
    "jitter|how noisy|статистика|медиана|процентиль|перцентиль|квантиль|гистограмма|распределение|ско|джиттер",
    "mean and standard deviation|mean and std|стандартное отклонение|среднеквадратичное отклонение|среднее и ско",
)
TREND = (
    "drift rate|rate of drift|rate of change|rate of rise|slope|how fast|how quickly|linear trend|trend line",
    "fit a line|fit a trend|fit the trend|is there a trend|any trend|linear fit",
    "скорость дрейфа|скорость роста|скорость изменения|скорость ухода|наклон|как быстро|с какой скоростью",
    "линейный тренд|линия тренда|есть ли тренд|насколько быстро",
)
SPECTRUM = (
    "spectrum|spectra|spectral|fft|fourier|psd|periodogram|oscillate|oscillation|periodic|periodicity",
    "power spectrum|power spectral density|spectral density|frequency spectrum|noise spectrum|спектр мощности",
    "спектр|спектра|спектры|спектральный|фурье|бпф|периодограмма|колеблется|колебания|осциллирует|периодичность",
)
LINKED = (
    "correlate|correlation|cross correlation|move with|move together|move along with|change with|vary with|what tracks",
    "what follows|what leads|related to|связан|связано|связь между|коррелирует|коррелируют|коррелирован|корреляция",
    "скоррелируй|меняется вместе|менялось вместе|движется вместе|двигается вместе|ходит вместе|меняются вместе",
)
SIDES = (
    "before and after|before after|before vs after|before versus after|before / after|what changed after",
    "what has changed after|до и после|до / после|что изменилось после|что поменялось после",
)
COMPARE = "compare|comparison|сравни|сравнить|сравнение"
# Some of these may be part of a channel's name, so they are taken after the channels.
AROUND = Phrases(
    "calculate|compute|find|analyse|analyze|analysis|plot|draw|take|run|which|channels|signals|else|anything|something",
    "other|power|density|frequency|noise|mean|rms|drift|rise|fall|grow|change|move|between|lag|time lag|delay|up to",
    "посчитай|вычисли|рассчитай|найди|оцени|проверь|анализ|нарисуй|график|какие|каналы|сигналы|чем|нибудь|есть|другие",
    "плотность|частота|шум|среднее|дрейф|дрейфует|растет|падает|меняется|уходит|плывет|между|сдвиг|задержка|лаг",
)
WITH = Phrases("with|against|versus|vs|to|с|со|против")
AND = Phrases("and|и")
LAG = Phrases("lag|lags|delay|сдвиг|сдвигом|задержка|задержкой|лаг")
ENTRY = Phrases("entry|logbook entry|note|запись|записи")
RUN = Phrases("run|correction|change|write|scan|запуск|коррекция|изменение|скан")
SCAN_WORDS = "scan|scans|скан|скана|сканы|сканом|сканов|сканирование"
SCAN = Phrases(SCAN_WORDS)
FIT = Phrases(
    "fit|analyse|analyze|analysis|slope|peak|optimum|correlation|statistics|compare|result",
    "обработай|обработка|проанализируй|анализ|аппроксимируй|подгони|фит|наклон|пик|оптимум|сравни|результат",
)
OWN = {tool.__name__: tool for tool in (GetStatistics, FitTrend, GetSpectrum, Correlate, CompareBeforeAfter)}


def range_in(sentence: Sentence) -> dict[str, Any]:
    if period := slots.period(sentence):
        return period.arguments(sentence.world.now)
    return {"start": sentence.world.now - length} if (length := slots.duration(sentence)) else {}


def channels_in(sentence: Sentence) -> tuple[str, ...]:
    sentence.take_all(past.ASKING)
    pvs = past.channels(sentence)
    sentence.take_all(AROUND)
    return pvs


def _or_last(sentence: Sentence, pvs: tuple[str, ...], when: dict[str, Any]) -> tuple[tuple[str, ...], dict[str, Any]]:
    """With no channel named, it is about the last ones; and about the same ones, it is about the same time."""
    focus = sentence.world.focus
    if not (pvs := pvs or focus.pvs):
        raise Unclear("which", en="Of which channel?", ru="Какого канала?")
    if not when and focus.call and focus.call.tool in ("GetHistory", *OWN) and set(pvs) & set(focus.pvs):
        when = {key: focus.call.args[key] for key in ("start", "end") if key in focus.call.args}
    return pvs, when


def _of_channels(tool: type[OfChannels], words: Sequence[str]) -> None:
    again = Phrases(*words)

    @agent.hears(*words, whole=True)
    def hear(sentence: Sentence) -> OfChannels | None:
        sentence.take_all(again)
        when, pvs = range_in(sentence), channels_in(sentence)
        if sentence.leftover() or (not pvs and sentence.text.casefold().startswith(("what is", "what's", "что"))):
            return None
        pvs, when = _or_last(sentence, pvs, when)
        return tool(pvs=pvs, **when)


_of_channels(GetStatistics, STATISTICS)
_of_channels(FitTrend, TREND)
_of_channels(GetSpectrum, SPECTRUM)


def _sides(sentence: Sentence, cut: int) -> list[Sentence]:
    return [sentence.only(i for i in sentence.unread if i < cut), sentence.only(i for i in sentence.unread if i > cut)]


def _lag(sentence: Sentence) -> dict[str, float]:
    if not (said := sentence.find(LAG)):
        return {}
    after = sentence.only(index for index in range(said.stop, said.stop + 5) if index in sentence.unread)
    given = set(after.unread)
    after.take_all(slots.phrases("of|up to|до"))
    if not (length := slots.duration(after)):
        return {}
    sentence.drop(*said, *given.difference(after.unread))
    return {"lag_s": length.total_seconds()}


@agent.hears(*LINKED, whole=True)
def hear_links(sentence: Sentence) -> list[Correlate] | None:
    lag, when = _lag(sentence), range_in(sentence)
    # The channels on each side of "with", or of the verb, are found on their own.
    cuts = [span.start for span in sentence.find_all(WITH)]
    cuts += [index for index in range(len(sentence.tokens)) if index not in sentence.unread]
    found: list[tuple[str, ...]] = []
    for cut in (*cuts, *(span.start for span in sentence.find_all(AND))):
        sides = _sides(sentence, cut)
        if not all(side.leftover() for side in sides):
            continue
        if all(named := [channels_in(side) for side in sides]) and not any(side.leftover() for side in sides):
            found, sentence.unread = named, {}
            break
    if not found:
        sentence.take_all(WITH)
        found = [channels_in(sentence), ()]
    if sentence.leftover():
        return None
    if len(found[0]) > 2 and found[1]:
        found.sort(key=len)
    pvs, when = _or_last(sentence, found[0], when)
    if len(pvs) > 2:
        raise Unclear("which", en=f"That is {len(pvs)} channels. Which one?", ru=f"Каналов: {len(pvs)}. Какой из них?")
    return [Correlate(pv=pv, **({"against": found[1]} if found[1] else {}), **lag, **when) for pv in pvs]


@agent.hears(*SIDES, whole=True)
def hear_before_and_after(sentence: Sentence) -> CompareBeforeAfter | None:
    sentence.take_all(slots.phrases(COMPARE))
    facts: dict[str, Any] = {"entry": said[0][1]} if (said := saved.numbered(sentence, ENTRY)) else {}
    if not facts and (at := slots.moment(sentence)):
        facts["at"] = at
    if length := slots.duration(sentence):
        facts["window_s"] = length.total_seconds() or USUAL_WINDOW_S
    run = sentence.take(RUN)
    sentence.take_all(saved.LATEST)
    pvs = channels_in(sentence)
    if not (run or facts.keys() & {"at", "entry"} or sentence.leftover()):
        raise Unclear(
            "when", en="Before and after what time, or which entry?", ru="До и после какого времени или записи?"
        )
    return CompareBeforeAfter(**facts | ({"pvs": pvs} if pvs else {}))


@agent.hears(COMPARE, whole=True)
def hear_two_ranges(sentence: Sentence) -> CompareBeforeAfter | None:
    """ "Compare PK3 x today with yesterday". The word between them could also join the two ends of one range."""
    for span in (*sentence.find_all(WITH), *sentence.find_all(AND)):
        sides = _sides(sentence, span.start)
        periods = [period for side in sides if (period := slots.period(side))]
        if len(periods) == 2 and periods[0] != periods[1] and (pvs := channels_in(sides[0])):
            sentence.unread = sides[0].unread | sides[1].unread
            ranges: list[datetime] = [time for period in sorted(periods) for time in period]
            return CompareBeforeAfter(pvs=pvs, ranges=tuple(ranges))
    return None


@agent.hears(SCAN_WORDS, whole=True)
def hear_scan(sentence: Sentence) -> AnalyseScan | None:
    if not sentence.take_all(FIT):
        return None
    for words in (SCAN, ENTRY, saved.LATEST, saved.NUMBER, past.ASKING, past.THAT, slots.phrases("where|где")):
        sentence.take_all(words)
    numbers = [(index, int(token.text)) for index, token in sentence if token.text.isdecimal()][:2]
    sentence.drop(*(index for index, _ in numbers))
    return AnalyseScan(**dict(zip(("entry", "other"), (number for _, number in numbers), strict=False)))


@agent.hears("and|what about|how about|same for|а|и|то же", whole=True)
def hear_follow_up(sentence: Sentence) -> Any:
    """ "And in y?" or "and yesterday?" is the same analysis again."""
    focus = sentence.world.focus
    if (
        not focus.call
        or focus.call.tool not in OWN
        or 0 in sentence.unread
        or sentence.find(slots.phrases("now|сейчас"))
    ):
        return None
    sentence.take_all(slots.phrases("same|what about|же|самое|что|как"))
    args, when = dict(focus.call.args), range_in(sentence)
    if when:
        args = {key: value for key, value in args.items() if key not in ("start", "end")} | when
    if pvs := finder.channels(sentence, like=focus.pvs):
        args |= {"pv": pvs[0]} if "pv" in args else {"pvs": pvs}
    return OWN[focus.call.tool].model_validate(args) if when or pvs else None
