// The logbook, newest first, with search, and a form for a note, a reply or a correction.
import { api, attempt, Blocks, clock, day, figure, html, Loaded, may, Outcome, state, t, Table, tool, upload } from "../kit.js";
import { useEffect, useEvents, useLoad, useRef, useState } from "../kit.js";

const PAGE = 100;
const subsystemTitle = (name) => t(state.me.subsystems[name] ?? { en: name, ru: name === "other" ? "прочее" : name });

function Details({ entry }) {
  const { run, channels, confirmed_by, asked_by, writes, files, measured, olog } = entry;
  const header = t(["Channel", "From", "", "To", "Writes"], ["Канал", "Было", "", "Стало", "Записей"]);
  const rows = channels.map((move) => [move.pv, figure(move.from, move.units), "→", figure(move.to, move.units), move.writes]);
  const readings = measured.map(({ pv, value, units, valid }) => [pv, valid ? figure(value, units) : t("no valid data", "нет данных")]);
  const [who, asker] = [confirmed_by.join(", "), asked_by ?? "?"];
  return html`${run && html`<p class="dim">
      ${t(`Run ${run}, asked for by ${asker}, confirmed by ${who}. Writes: ${writes}.`, `Запуск ${run}, запрос: ${asker}, подтверждение: ${who}. Записей: ${writes}.`)}
    </p>`}
    ${rows.length > 0 && html`<${Table} header=${header} rows=${rows} />`}
    ${readings.length > 0 && html`<${Table} header=${[t("Measured by SAVA at that time", "Измерено SAVA в тот момент"), ""]} rows=${readings} />`}
    <${Blocks} blocks=${files} />
    ${olog?.problem && html`<p class="note warn">${t("Not confirmed as published to Olog.", "Публикация в Olog не подтверждена.")} ${t(olog.problem)}</p>`}
    ${olog?.id && html`<p class="dim">Olog: ${olog.id}</p>`}`;
}

function Entry({ entry, alone, find, answer }) {
  const { number, at, happened_at, kind, operator, subsystem, text, outcome, files, tags, olog } = entry;
  const link = (label, filter, tone = "info") =>
    html` <a href="#logbook" class="badge ${tone}" onClick=${(event) => (event.preventDefault(), find(filter))}>${label}</a>`;
  const links = (words, numbers, tone) => numbers.filter(Boolean).map((entry) => link(`${words} #${entry}`, { entry }, tone));
  const source = { note: t("claimed", "со слов"), action: t("measured", "измерено"), handover: t("handover", "приёмка") }[kind];
  const late = happened_at !== at && ` · ${t("happened", "событие")} ${day(happened_at) === day(at) ? "" : day(happened_at)} ${clock(happened_at)}`;
  return html`<details class="entry" open=${alone || files.length > 0}>
    <summary>
      <span class="dim">#${number}</span>
      <time class="dim">${clock(at)}</time>
      <div>
        <p class="words ${entry.corrected_by.length ? "dim" : ""}">${text}</p>
        <small class="dim">${operator} · ${subsystemTitle(subsystem)} · ${source}${late} </small>
        <${Outcome} of=${outcome} />
        ${links(t("corrected in", "исправлено в"), entry.corrected_by, "warn")}
        ${links(t("corrects", "исправляет"), [entry.corrects])}
        ${links(t("reply to", "ответ на"), [entry.reply_to])}
        ${links(t("reply", "ответ"), entry.replies)}
        ${tags.map((tag) => link(`#${tag}`, { text: `#${tag}` }, "dim"))}
        ${olog?.problem && html` <span class="badge warn">${t("not in Olog", "нет в Olog")}</span>`}
      </div>
    </summary>
    <div class="stack">
      <${Details} entry=${entry} />
      ${may("operator") && html`<div class="row">
        <button onClick=${() => answer({ reply_to: number })}>${t("Reply", "Ответить")}</button>
        ${kind === "note" && html`<button onClick=${() => answer({ corrects: number, text })}>${t("Correct", "Исправить")}</button>`}
      </div>`}
    </div>
  </details>`;
}

function Entries({ entries, empty, ...rest }) {
  return html`<div>
    ${[...entries].reverse().map((entry, index, all) => html`<div key=${entry.number}>
      ${(!index || day(all[index - 1].at) !== day(entry.at)) && html`<p class="day dim">${day(entry.at)}</p>`}
      <${Entry} entry=${entry} ...${rest} />
    </div>`)}
    ${!entries.length && html`<p class="dim">${empty}</p>`}
  </div>`;
}

function Note({ link: { text, ...link }, done }) {
  const [busy, setBusy] = useState(false);
  const form = useRef();
  const number = link.reply_to ?? link.corrects;
  useEffect(() => {
    const { note } = form.current;
    if (text && !note.value) note.value = text;
    if (number) note.focus();
  }, [link.reply_to, link.corrects]);
  async function send({ note, attached }) {
    const files = await Promise.all([...attached.files].map(upload));
    const call = { tool: "ActionRecord", args: { text: note.value, ...link } };
    const reply = await api("/api/ask", { body: { call, files, aside: true, lang: state.lang } });
    if (reply.problem) throw new Error(t(reply.problem));
    form.current.reset();
    done();
  }
  async function record(event) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    await attempt(() => send(event.target));
    setBusy(false);
  }
  const enter = (event) => event.key === "Enter" && !event.shiftKey && (event.preventDefault(), form.current.requestSubmit());
  const label = t("What happened?", "Что произошло?");
  return html`<form class="stack" ref=${form} onSubmit=${record}>
    <textarea name="note" rows="2" required maxlength="20000" aria-label=${label} onKeyDown=${enter}
      placeholder="${label} ${t("You can give a time and #tags.", "Можно указать время и #теги.")}" />
    <div class="row">
      <input class="grow" type="file" name="attached" multiple aria-label=${t("Attachments", "Вложения")} />
      ${number && html`<button type="button" class="chip" onClick=${done}>
        ${link.corrects ? t("Correcting", "Исправление") : t("Replying to", "Ответ на")} #${number} ×
      </button>`}
      <button class="primary" disabled=${busy}>${t("Add a note", "Записать")}</button>
    </div>
  </form>`;
}

async function load({ before, ...filter }) {
  if (filter.text || filter.subsystem || filter.entry) return (await tool("LogSearch", { ...filter, before, limit: PAGE })).data;
  const { entries } = await api("/api/logbook", { query: { before, limit: PAGE } });
  return { entries, before: entries[0]?.number > 1 && entries[0].number };
}

function Page({ detail }) {
  const linked = /^\d+$/.test(detail) ? { entry: Number(detail) } : null;
  const [filter, find] = useState(linked ?? {});
  useEffect(() => void (linked && find(linked)), [detail]);
  const [link, answer] = useState({});
  const changes = useEvents("NoteRecorded", "RunFinished", "RunInterrupted", "ShiftAccepted", "OlogFailed", "OlogPublished");
  const result = useLoad(() => load(filter), [changes, filter]);
  const narrow = (change) => find({ text: filter.text, subsystem: filter.subsystem, ...change });
  const narrowed = Object.values(filter).some(Boolean);
  const search = t("Search", "Поиск");
  const empty = narrowed ? t("Nothing was found.", "Ничего не найдено.") : t("The logbook is empty.", "В журнале пока нет записей.");
  const box = useRef();
  useEffect(() => void (box.current.value = filter.text ?? ""), [filter.text]);
  return html`<div class="row">
      <h2 class="grow">${t("Logbook", "Журнал")}</h2>
      <select value=${filter.subsystem ?? ""} aria-label=${t("Subsystem", "Подсистема")} onChange=${({ target }) => narrow({ subsystem: target.value || undefined })}>
        <option value="">${t("all subsystems", "все подсистемы")}</option>
        ${Object.keys(state.me.subsystems).map((name) => html`<option value=${name}>${subsystemTitle(name)}</option>`)}
      </select>
      <input type="search" ref=${box} maxlength="1000" placeholder=${search} aria-label=${search}
        onChange=${({ target }) => narrow({ text: target.value.trim() })} onInput=${({ target }) => target.value || narrow({ text: "" })} />
    </div>
    ${may("operator") && html`<${Note} link=${link} done=${() => answer({})} />`}
    <${Loaded} result=${result}>
      ${({ entries, before }) => html`<${Entries} ...${{ entries, empty, find, answer }} alone=${Boolean(filter.entry)} />
        <div class="row">
          ${narrowed && html`<button onClick=${() => find({})}>${t("Latest", "Последние")}</button>`}
          ${before && html`<button onClick=${() => find({ ...filter, before })}>${t("Earlier", "Раньше")}</button>`}
        </div>`}
    <//>`;
}

export default { title: { en: "Logbook", ru: "Журнал" }, role: "observer", order: 10, Page };
