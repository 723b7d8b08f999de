// The conversation.
import { Composer } from "../composer.js";
import { attempt, Blocks, clock, day, html, now, Reply, state, suggest, t, useMemo, useRef, useShared, useState } from "../kit.js";
import { OUTCOMES } from "../blocks.js";
import { forgetOldest, loadEarlier } from "../live.js";
import { machineMark, useLayoutEffect } from "../state.js";

const READING_MS = 120_000;
const MARGIN_PX = 12;
const AT_BOTTOM_PX = -50; // the scroller is reversed: 0 is the bottom
const VIA = {
  telegram: { en: "Telegram", ru: "Telegram" },
  terminal: { en: "terminal", ru: "терминал" },
  script: { en: "script", ru: "скрипт" },
  agent: { en: "outside agent", ru: "внешний агент" },
};

function Request({ message: { at, text, via, voice, files, answer, practice } }) {
  const verb = answer && (answer.state === "rejected" ? t("Rejected", "Отклонено") : t("Confirmed", "Подтверждено"));
  const remarks = [practice && t("practice", "тренировка"), VIA[via] && t(VIA[via]), voice && t("as heard", "распознано"), answer && `${verb} ${answer.proposal}`];
  return html`<article class="message request">
    <time>${clock(at)}</time>
    <div class="stack">
      <p class="words">${text} <small class="dim">${remarks.filter(Boolean).join(" · ")}</small></p>
      <${Blocks} blocks=${files} />
    </div>
  </article>`;
}

function Response({ message, offers, practising }) {
  const { kind, at, turn, urgent, replies } = message;
  const reply = message.reply ?? replies[state.lang] ?? Object.values(replies)[0];
  const outcome = turn ? null : OUTCOMES[reply.data.outcome];
  const tone = kind === "notice" ? (urgent ? "bad" : "info") : (outcome?.tone ?? (reply.problem ? "warn" : ""));
  // Beside a practice, what is not part of it says so too.
  const machine = reply.machine ?? state.me.machine;
  const marked = machine === "practice" || (practising && kind === "notice") || (practising && reply.machine);
  return html`<article class="message ${kind} of-${machine}">
    <time>${turn ? "" : clock(at)}</time>
    <div class=${tone && `note ${tone}`}>${marked && !reply.proposal && html`<small class="whose">${machineMark(machine)}</small>`}<${Reply} reply=${reply} offers=${offers} /></div>
  </article>`;
}

function Item({ message, previous, offers, practising }) {
  return useMemo(() => {
    const date = day(message.at);
    const heading = message.new ? t("New conversation", "Новый разговор") : (!previous || day(previous.at) !== date) && date;
    return html`<div class="item" data-seq=${message.seq}>
      ${heading && html`<p class="divider">${heading}</p>`}
      <${message.kind === "request" ? Request : Response} message=${message} offers=${offers} practising=${practising} />
    </div>`;
  }, [message.seq, previous?.seq, offers, practising]);
}

function Welcome() {
  const [shown, setShown] = useState(7);
  const { examples } = state.me;
  const twin = state.me.machine === "twin";
  return html`<section class="welcome stack">
    <h2>${t("What shall we do?", "С чего начнём?")}</h2>
    <p class="dim">
      ${twin && t("This is a simulated machine, so try anything. ", "Это модель машины, пробовать можно всё. ")}
      ${t("Nothing is written until an operator confirms it.", "Без подтверждения оператора ничего не записывается.")}
    </p>
    <div class="row">
      ${examples.slice(0, shown).map((example) => html`<button class="chip" onClick=${() => suggest(t(example))}>${t(example)}</button>`)}
      ${shown < examples.length && html`<button class="quiet" onClick=${() => setShown(Infinity)}>${t("More…", "Ещё…")}</button>`}
    </div>
  </section>`;
}

/** A reply that the person is likely still reading. Only an urgent matter that is newer may push it away. */
function beingRead(messages) {
  const index = messages.findLastIndex(({ kind }) => kind !== "notice");
  const [reply, ...notices] = index < 0 ? [] : messages.slice(index);
  const fresh = reply?.kind === "reply" && now() - Date.parse(reply.at) < READING_MS;
  return fresh && notices.length && notices.every(({ urgent, firstSeq }) => !urgent || firstSeq < reply.seq) ? reply.seq : null;
}

/** How far below the scroller's top a message begins, together with the request that it answers. */
function offsetOf(seq, scroller) {
  const item = scroller?.querySelector(`[data-seq="${seq}"]`);
  const beginning = item?.previousElementSibling?.querySelector(".request") ?? item;
  return beginning && beginning.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
}

/** Keeps to the newest message, unless the person has scrolled away or is reading. A long one is shown from its beginning. */
function Scroller({ newest, reading, waiting, place, children }) {
  const scroller = useRef();
  const [below, setBelow] = useState(null);
  const readingAt = reading && offsetOf(reading, scroller.current); // before the news is drawn
  useLayoutEffect(() => {
    if (!place.following) return setBelow("news");
    const element = scroller.current;
    element.scrollTop = 0;
    const offset = waiting ? null : offsetOf(reading ?? newest, element);
    if (offset != null) element.scrollTop = Math.min(0, offset - Math.min(MARGIN_PX, readingAt ?? MARGIN_PX));
    place.top = element.scrollTop;
    if (reading && place.top <= AT_BOTTOM_PX) setBelow("news");
    forgetOldest();
  }, [newest, waiting]);
  const onScroll = ({ target: { scrollTop } }) => {
    place.following = scrollTop > AT_BOTTOM_PX || Math.abs(scrollTop - place.top) < 2;
    setBelow((old) => (scrollTop > AT_BOTTOM_PX ? null : (old ?? "more")));
  };
  return html`<div class="scroller" ref=${scroller} onScroll=${onScroll} tabindex="0">${children}</div>
    <div class="below">
      ${below && html`<button class=${below === "news" ? "primary" : ""} onClick=${() => (scroller.current.scrollTop = 0)}>
        ↓ ${below === "news" ? t("New messages", "Новые сообщения") : t("More below", "Ниже есть ещё")}
      </button>`}
    </div>`;
}

function Page() {
  const { messages, more, sending, practice } = useShared("messages", "more", "sending", "practice");
  const place = useRef({ following: true, top: 0 }).current;
  const last = messages?.findLast((message) => message.kind !== "notice");
  const item = (message, index) => {
    const offers = message === last || message.kind === "notice";
    return html`<${Item} key=${message.seq} message=${message} previous=${messages[index - 1]} offers=${offers} practising=${Boolean(practice)} />`;
  };
  return html`<${Scroller} newest=${messages?.at(-1)?.seq} reading=${messages && beingRead(messages)} waiting=${sending.length} place=${place}>
      <div class="messages" role="log">
        ${more && html`<button class="quiet earlier" onClick=${() => attempt(loadEarlier)}>${t("Earlier messages", "Более ранние сообщения")}</button>`}
        ${messages?.map(item)}
        ${messages && !last && !more && html`<${Welcome} />`}
        ${sending.map(({ text, after }) => html`<article class="message pending">
          <time /><p class="words dim">${messages?.some((one) => one.seq > after && one.text === text) ? "" : text} <span class="dots">•••</span></p>
        </article>`)}
      </div>
    <//>
    <${Composer} onSend=${() => (place.following = true)} />`;
}

export default { title: { en: "Conversation", ru: "Разговор" }, role: "knowledge", order: 0, Page };
