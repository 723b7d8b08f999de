// The summary for handing a shift over.
import { Blocks, html, Loaded, now, t, tool, useEvents, useLoad, useState } from "../kit.js";

const HOUR_MS = 3600_000;

function Summary({ reply: { data, blocks } }) {
  const tiles = [
    [t("Runs", "Запусков"), data.runs],
    [t("Notes", "Заметок"), data.notes],
    [t("Refusals", "Отказов"), data.refused],
    [t("Incidents", "Инцидентов"), data.incidents.length, "warn"],
    [t("Open runs", "Открытых запусков"), data.open_runs.length, "bad"],
  ];
  return html`<div class="tiles">
      ${tiles.map(([title, count, tone]) => html`<div class="card"><strong class=${count ? tone : ""}>${count}</strong><span class="dim">${title}</span></div>`)}
    </div>
    <div class="card stack"><${Blocks} blocks=${blocks} /></div>`;
}

function Page() {
  const [hours, setHours] = useState(12);
  const [back, setBack] = useState(0);
  const changes = useEvents("NoteRecorded", "RunStarted", "RunFinished", "RunInterrupted", "RunReviewed", "IncidentOpened");
  const ago = (shifts) => new Date(now() - shifts * hours * HOUR_MS).toISOString();
  const result = useLoad(() => tool("ShiftSummary", { start: ago(back + 1), end: back ? ago(back) : undefined }), [hours, back, changes]);
  return html`<div class="row">
      <h2 class="grow">${t("Shift summary", "Сводка за смену")}</h2>
      <select value=${hours} aria-label=${t("Length of a shift", "Длина смены")} onChange=${({ target }) => setHours(Number(target.value))}>
        ${[8, 12, 24].map((length) => html`<option value=${length}>${length} ${t("hours", "ч")}</option>`)}
      </select>
      <button onClick=${() => setBack(back + 1)}>${t("Earlier", "Раньше")}</button>
      <button disabled=${!back} onClick=${() => setBack(back - 1)}>${t("Later", "Позже")}</button>
      <button onClick=${() => print()}>${t("Print", "Печать")}</button>
    </div>
    <${Loaded} result=${result}>${(reply) => html`<${Summary} reply=${reply} />`}<//>`;
}

export default { title: { en: "Shift", ru: "Смена" }, role: "observer", order: 20, Page };
