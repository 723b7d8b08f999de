// The summary for handing a shift over.
import { attempt, Blocks, html, Loaded, Reply, t, tool, useEvents, useLoad, useState } from "../kit.js";

const CHANGES = [
  ...["NoteRecorded", "RunStarted", "RunFinished", "RunInterrupted", "RunReviewed", "ChangedOutside", "ShiftAccepted"],
  ...["IncidentOpened", "IncidentAcknowledged", "IncidentClosed", "AlarmsShelved"],
];

function Summary({ reply }) {
  const { data, blocks, offers } = reply;
  const accept = offers.find(({ call }) => call.tool === "AcceptShift");
  const down = data.downtime_s == null ? "—" : Math.ceil(data.downtime_s / 60);
  const tiles = [
    [t("Open runs", "Открытых запусков"), data.open_runs.length, "bad"],
    [t("Open incidents", "Открытых инцидентов"), data.incidents.length, "bad"],
    [t("Shelved", "Отложено тревог"), data.shelved.length, "warn"],
    [t("Runs", "Запусков"), data.runs],
    [t("Trips", "Срабатываний"), data.tripped, "warn"],
    [t("Downtime, min", "Простой, мин"), down, "warn"],
  ];
  return html`<div class="tiles">
      ${tiles.map(([title, count, tone]) => html`<div class="card"><strong class=${count > 0 ? tone : ""}>${count}</strong><span class="dim">${title}</span></div>`)}
    </div>
    <div class="card stack"><${Blocks} blocks=${blocks} /></div>
    <div class="row">
      ${accept && html`<button class="primary" onClick=${() => attempt(() => tool("AcceptShift", accept.call.args))}>${accept.words}</button>`}
      <${Reply} reply=${{ ...reply, blocks: [], offers: offers.filter((offer) => offer !== accept) }} />
    </div>`;
}

function Page() {
  const [back, setBack] = useState(0);
  const changes = useEvents(...CHANGES);
  const result = useLoad(() => tool("ShiftSummary", back ? { back } : {}), [back, changes]);
  return html`<div class="row">
      <h2 class="grow">${t("Shift summary", "Сводка за смену")}</h2>
      <button onClick=${() => setBack(back + 1)}>${t("Earlier", "Раньше")}</button>
      <button disabled=${!back} onClick=${() => setBack(back - 1)}>${t("Later", "Позже")}</button>
      <button onClick=${() => print()}>${t("Print", "Печать")}</button>
    </div>
    <${Loaded} result=${result}>${(reply) => html`<${Summary} reply=${reply} />`}<//>`;
}

export default { title: { en: "Shift", ru: "Смена" }, role: "observer", order: 20, Page };
