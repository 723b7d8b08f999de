// The logbook, newest first, with search and a line for a new note.
import { api, attempt, Blocks, clock, day, figure, html, Loaded, may, Outcome, Reply, state, t, Table, tool } from "../kit.js";
import { useEvents, useLoad, useState } from "../kit.js";

const PAGE = 100;

function Entry({ entry }) {
  const { number, at, operator, subsystem, text, outcome, run, channels, confirmed_by, writes, files } = entry;
  const header = t(["Channel", "From", "", "To", "Writes"], ["Канал", "Было", "", "Стало", "Записей"]);
  const rows = channels.map((move) => [move.pv, figure(move.from, move.units), "→", figure(move.to, move.units), move.writes]);
  const who = confirmed_by.join(", ");
  return html`<details class="entry" open=${files.length > 0}>
    <summary>
      <span class="dim">#${number}</span>
      <time class="dim">${clock(at)}</time>
      <div>
        <p class="words">${text}</p>
        <small class="dim">${operator} · ${t(state.me.subsystems[subsystem] ?? { en: subsystem, ru: subsystem })} </small>
        <${Outcome} of=${outcome} />
      </div>
    </summary>
    <div class="stack">
      ${run && html`<p class="dim">
        ${t(`Run ${run}, confirmed by ${who}. Writes: ${writes}.`, `Запуск ${run}, подтверждение: ${who}. Записей: ${writes}.`)}
      </p>`}
      ${rows.length > 0 && html`<${Table} header=${header} rows=${rows} />`}
      <${Blocks} blocks=${files} />
    </div>
  </details>`;
}

function Entries({ entries }) {
  return html`<div>
    ${[...entries].reverse().map((entry, index, all) => html`<div key=${entry.number}>
      ${(!index || day(all[index - 1].at) !== day(entry.at)) && html`<p class="day dim">${day(entry.at)}</p>`}
      <${Entry} entry=${entry} />
    </div>`)}
    ${!entries.length && html`<p class="dim">${t("The logbook is empty.", "В журнале пока нет записей.")}</p>`}
  </div>`;
}

function Note() {
  const [busy, setBusy] = useState(false);
  async function record(event) {
    event.preventDefault();
    setBusy(true);
    if (await attempt(() => tool("ActionRecord", { text: event.target.note.value }))) event.target.reset();
    setBusy(false);
  }
  const label = t("What happened?", "Что произошло?");
  return html`<form class="row" onSubmit=${record}>
    <input class="grow" name="note" required autocomplete="off" placeholder=${label} aria-label=${label} />
    <button class="primary" disabled=${busy}>${t("Add a note", "Записать")}</button>
  </form>`;
}

function Page() {
  const [before, setBefore] = useState(null);
  const [words, setWords] = useState("");
  const changes = useEvents("NoteRecorded", "RunFinished", "RunInterrupted");
  const load = () => (words ? tool("LogSearch", { text: words }) : api("/api/logbook", { query: { before, limit: PAGE } }));
  const result = useLoad(load, [changes, before, words]);
  const search = t("Search", "Поиск");
  return html`<div class="row">
      <h2 class="grow">${t("Logbook", "Журнал")}</h2>
      ${state.me.tools.includes("LogSearch") && html`<input type="search" placeholder=${search} aria-label=${search}
        onChange=${({ target }) => setWords(target.value.trim())} onInput=${({ target }) => target.value || setWords("")} />`}
    </div>
    ${may("operator") && html`<${Note} />`}
    <${Loaded} result=${result}>
      ${({ entries, ...reply }) => entries
        ? html`<${Entries} entries=${entries} />
            <div class="row">
              ${before && html`<button onClick=${() => setBefore(null)}>${t("Latest", "Последние")}</button>`}
              ${entries[0]?.number > 1 && html`<button onClick=${() => setBefore(entries[0].number)}>${t("Earlier", "Раньше")}</button>`}
            </div>`
        : html`<${Reply} reply=${reply} />`}
    <//>`;
}

export default { title: { en: "Logbook", ru: "Журнал" }, role: "observer", order: 10, Page };
