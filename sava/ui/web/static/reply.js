// A whole reply, with what can be done about it: offers, and the proposal's card.
import { api, attempt, press, say, warnIfSilent } from "./api.js";
import { Blocks, Outcome, Sources } from "./blocks.js";
import { html, may, now, set, state, t, useEffect, useShared, useState } from "./state.js";

/** Put words into the conversation's input, for the person to change or send. */
export function suggest(words) {
  location.hash = "chat";
  set({ draft: words, focus: {} });
}

export function Reply({ reply, offers = true }) {
  const { blocks, sources, proposal, question } = reply;
  const buttons = offers ? reply.offers : [];
  // An offer that the text lists is drawn as its button, where it stands.
  const listed = new Map(buttons.map((offer) => [`• ${offer.words}`, offer]));
  const parts = [{ blocks: [], offers: [] }];
  for (const block of blocks) {
    if (listed.has(block)) parts.at(-1).offers.push(listed.get(block));
    else if (parts.at(-1).offers.length) parts.push({ blocks: [block], offers: [] });
    else parts.at(-1).blocks.push(block);
  }
  // An offer without a call is only an example, unless it answers a question.
  const take = ({ words, call }) => {
    if (!call && !question) return suggest(words);
    if (call && state.practice && reply.machine !== "practice") return press(words, call);
    location.hash = "chat";
    say(words, { call });
  };
  const row = (some) =>
    some.length > 0 &&
    html`<div class="row">${some.map((offer) => html`<button class="chip" onClick=${() => take(offer)}>${offer.words}</button>`)}</div>`;
  return html`<div class="stack" lang=${reply.lang}>
    ${parts.map((part) => html`<${Blocks} blocks=${part.blocks} />${row(part.offers)}`)}
    ${proposal && html`<${Proposal} key=${proposal.id} proposal=${proposal} practised=${reply.machine === "practice"} />`}
    <${Sources} sources=${sources} />
    ${row(buttons.filter(({ words }) => !blocks.includes(`• ${words}`)))}
  </div>`;
}

export function Progress({ progress, practice }) {
  const stop = () => press(t("Stop", "Стоп"), { tool: "StopRun" }, practice);
  return html`<div class="progress">
    <div>
      <progress value=${progress?.fraction} aria-label=${t("Progress", "Ход выполнения")} />
      <span class="dim">${progress ? t(progress.text) : t("Starting…", "Запуск…")}</span>
    </div>
    ${(practice || may("operator")) && html`<button class="danger" onClick=${stop}>${t("Stop", "Стоп")}</button>`}
  </div>`;
}

export function Proposal({ proposal, practised }) {
  const { messages, practice } = useShared("board", "messages", "practice");
  const board = practised ? practice?.board : state.board;
  const { id } = proposal;
  const answers = [...(messages ?? []).map((message) => message.answer), ...(board?.answers ?? [])];
  const own = answers.filter((answer) => answer?.proposal === id);
  const answer = own.find((one) => one.state !== "waiting") ?? own[0];
  const outcome = messages?.find((message) => (practised || !message.turn) && message.reply?.data.run === id)?.reply.data.outcome;
  const running = !outcome && board?.run?.id === id && board.run.state === "running";
  const open = !outcome && !running && (!practised || practice?.ended === false) && (!answer || answer.state === "waiting");
  const verdict = answer && {
    confirmed: t(`Confirmed by ${answer.by}`, `Подтверждено: ${answer.by}`),
    rejected: t(`Rejected by ${answer.by}`, `Отклонено: ${answer.by}`),
    waiting: t(`${answer.by} has confirmed; a second operator must too.`, `Подтверждено: ${answer.by}. Нужен второй оператор.`),
  }[answer.state];
  return html`<section class="proposal stack" data-id=${id} aria-label=${t("Proposal", "Предложение")}>
    <${Blocks} blocks=${proposal.blocks} />
    <footer>
      ${verdict && html`<div class="row"><${Outcome} of=${outcome} /><span class="dim">${verdict}</span></div>`}
      ${open && html`<${Consent} proposal=${proposal} practised=${practised} given=${answer?.by === state.me.name} />`}
      ${running && html`<${Progress} progress=${board.progress} practice=${practised && practice} />`}
    </footer>
  </section>`;
}

function Consent({ proposal: { id, digest, expires_at }, given, practised }) {
  const { lostAt } = useShared("second", "lostAt");
  const [busy, setBusy] = useState(false);
  // A card that arrives under the pointer must not catch a click that was meant for something else.
  const [settled, setSettled] = useState(false);
  useEffect(() => void setTimeout(setSettled, 700, true), []);
  const leftS = Math.floor((Date.parse(expires_at) - now()) / 1000);
  if (leftS <= 0) return html`<span class="dim">${t("No longer valid", "Больше не действует")}</span>`;
  const answer = (action, body) => async () => {
    setBusy(true);
    warnIfSilent(await attempt(() => api(`/api/${practised ? "practice/" : ""}proposals/${id}/${action}`, { method: "POST", body })));
    setBusy(false);
  };
  const off = busy || Boolean(lostAt) || !(practised || may("operator"));
  return html`<div class="row consent">
    ${!given && html`<button class="primary" disabled=${off || !settled} onClick=${answer("confirm", { digest })}>${t("Confirm", "Подтвердить")}</button>`}
    <button disabled=${off} onClick=${answer("reject")}>${t("Reject", "Отклонить")}</button>
    <span class="countdown ${leftS < 60 ? "warn" : "dim"}" role="timer">
      ${t("expires in", "истекает через")} ${Math.floor(leftS / 60)}:${String(leftS % 60).padStart(2, "0")}
    </span>
  </div>`;
}
