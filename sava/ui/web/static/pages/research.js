// Reports, and the researchers' data with its filters and downloads.
import { api, attempt, Blocks, figure, html, Loaded, moment, t, Table, tool, useLoad, useState } from "../kit.js";

const PAGE = 50;
const TITLES = {
  entries: ["Logbook", "Журнал"],
  setpoints: ["Setpoints", "Уставки"],
  refusals: ["Refusals", "Отказы"],
  alarms: ["Alarms", "Тревоги"],
  incidents: ["Incidents", "Инциденты"],
  scans: ["Scans", "Сканы"],
};
const REPORTS = {
  ShiftReport: ["Shift report", "Отчёт за смену"],
  IncidentReport: ["Report on the last incident", "Отчёт о последнем инциденте"],
  StudyReport: ["Report of my analyses", "Отчёт о моих исследованиях"],
};

function Reports({ range }) {
  const [made, setMade] = useState({});
  const make = async (name) => {
    setMade({ busy: true });
    setMade({ reply: await attempt(() => tool(name, name === "IncidentReport" ? {} : range)) });
  };
  return html`<div class="row">
      ${Object.entries(REPORTS).map(([name, title]) => html`<button disabled=${made.busy} onClick=${() => make(name)}>${t(...title)}</button>`)}
      ${made.busy && html`<span class="dim" role="status">${t("Writing…", "Составляю…")}</span>`}
    </div>
    ${made.reply && html`<div class="card"><${Blocks} blocks=${made.reply.blocks} /></div>`}`;
}

function Rows({ dataset, columns, query }) {
  const [afters, setAfters] = useState([0]);
  const result = useLoad(() => api(`/api/data/${dataset}`, { query: { ...query, after: afters.at(-1), limit: PAGE } }), [afters]);
  const cell = (value, type) => (value === null ? "" : type === "time" ? moment(value) : type === "number" ? figure(value) : String(value).slice(0, 300));
  const link = (format) => html`<a class="chip" href="/api/export/${dataset}?${new URLSearchParams({ ...query, format })}" download>${dataset}.${format}</a>`;
  const page = ({ rows, next }) => html`<div class="row">
      ${["csv", "parquet"].map(link)}<span class="grow" />
      <button disabled=${afters.length === 1} onClick=${() => setAfters(afters.slice(0, -1))}>${t("Previous", "Назад")}</button>
      <button disabled=${!next || result.loading} onClick=${() => setAfters([...afters, next])}>${t("Next", "Дальше")}</button>
    </div>
    ${rows.length
      ? html`<${Table} header=${Object.keys(columns)} rows=${rows.map((row) => Object.entries(columns).map(([name, type]) => cell(row[name], type)))} />`
      : html`<p class="dim">${t("No rows.", "Строк нет.")}</p>`}`;
  return html`<${Loaded} result=${result}>${page}<//>`;
}

function Data({ datasets, range }) {
  const [{ dataset, column, value }, setChoice] = useState({ dataset: "entries" });
  const names = Object.keys(datasets[dataset]).filter((name) => datasets[dataset][name] !== "time");
  const query = { ...range, ...(value ? { [column]: value } : {}) };
  const filter = (event) => (event.preventDefault(), setChoice({ dataset, ...Object.fromEntries(new FormData(event.target)) }));
  return html`<div class="row">
      ${Object.keys(datasets).map((name) => html`<button class=${name === dataset ? "primary" : ""} aria-pressed=${name === dataset}
        onClick=${() => setChoice({ dataset: name })}>${t(...(TITLES[name] ?? [name, name]))}</button>`)}
    </div>
    <form class="row" key=${dataset} onSubmit=${filter}>
      <select name="column" aria-label=${t("Column", "Столбец")}>${names.map((name) => html`<option>${name}</option>`)}</select>
      <input name="value" aria-label=${t("Value", "Значение")} placeholder=${t("value; * is any text", "значение; * — любой текст")} />
      <button>${t("Filter", "Отобрать")}</button>
    </form>
    <${Rows} key=${JSON.stringify([dataset, query])} dataset=${dataset} columns=${datasets[dataset]} query=${query} />`;
}

function Page() {
  const [range, setRange] = useState({});
  const result = useLoad(() => api("/api/data"));
  const change = ({ currentTarget }) => setRange(Object.fromEntries([...new FormData(currentTarget)].filter(([, time]) => time)));
  const bound = (name, label) => html`<label class="dim">${label} <input type="datetime-local" name=${name} /></label>`;
  return html`<form class="row" onChange=${change}>
      <h2 class="grow">${t("Research", "Исследования")}</h2>
      ${bound("start", t("from", "с"))} ${bound("end", t("to", "по"))}
    </form>
    <${Reports} range=${range} />
    <h3>${t("Data", "Данные")}</h3>
    <${Loaded} result=${result}>${(datasets) => html`<${Data} datasets=${datasets} range=${range} />`}<//>`;
}

export default { title: { en: "Research", ru: "Исследования" }, role: "observer", order: 60, Page };
