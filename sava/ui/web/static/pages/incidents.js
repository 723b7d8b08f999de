// Incidents: the list, and each one with what tripped first, its explanation, plots and timeline.
import { attempt, Blocks, clock, html, Loaded, may, moment, now, press, Reply, t, Table, tool, useEffect, useEvents, useLoad, useState } from "../kit.js";

const DAY_MS = 86400_000;
const CHANGES = ["IncidentOpened", "IncidentGrew", "SignsCleared", "IncidentAcknowledged", "IncidentEscalated", "IncidentAnnotated", "IncidentExplained", "IncidentClosed"];

/** A flood changes an incident many times a second, and each load is a logged call. */
function useChanges(...types) {
  const count = useEvents(...types);
  const [shown, setShown] = useState({ count, at: 0 });
  useEffect(() => {
    if (count === shown.count) return;
    const timer = setTimeout(() => setShown({ count, at: Date.now() }), Math.max(0, shown.at + 2000 - Date.now()));
    return () => clearTimeout(timer);
  }, [count]);
  return shown.count;
}

const tone = ({ severity, passed }) => (passed ? "dim" : severity === "MAJOR" ? "bad" : "warn");

function Heading({ incident, children }) {
  const { number, seen, state } = incident;
  const acknowledge = () => attempt(() => tool("AcknowledgeIncident", { numbers: [number], seen }));
  return html`<div class="row">
    ${children}
    <span class="badge ${tone(incident)}">${incident.grade}</span>
    <span class="grow ${state === "open" ? "warn" : "dim"}">${incident.status}</span>
    ${state === "open" && may("operator") && html`<button class="primary" onClick=${acknowledge}>${t("Acknowledge", "Квитировать")}</button>`}
  </div>`;
}

const First = ({ sign }) => html`<span class="dim">${moment(sign.began_at)}</span> <code>${sign.pv}</code> ${t(sign.text)}`;

function Card({ incident }) {
  const { number, first, channels, cause } = incident;
  return html`<article class="card stack">
    <${Heading} incident=${incident}><h3><a href="#incidents/${number}">${t("Incident", "Инцидент")} ${number}</a></h3><//>
    <p class="words"><${First} sign=${first} /> ${channels > 1 && html`<span class="dim">+${channels - 1}</span>`}</p>
    ${cause && html`<p class="note info words">${cause}</p>`}
  </article>`;
}

function Standing({ shelved }) {
  const changes = useEvents("WatchAdded", "WatchesRemoved", "AlarmsShelved", "AlarmTreeImported", "SubscriptionChanged");
  const result = useLoad(() => Promise.all([tool("OnCall"), tool("Watch", { action: "list" })]), [changes]);
  const unshelve = (pv) => html`<button class="chip" onClick=${() => attempt(() => tool("ShelveAlarms", { pvs: [pv], until: null }))}>${t("Unshelve", "Вернуть")}</button>`;
  return html`${shelved.length > 0 && html`<section class="card stack">
      <h3>${t("Shelved", "Отложено")}</h3>
      <${Table} rows=${shelved.map(({ pv, until, by }) => [pv, `${t("until", "до")} ${moment(until)}`, by, may("operator") ? unshelve(pv) : ""])} />
    </section>`}
    <${Loaded} result=${result}>${(replies) => replies.map(({ blocks }) => html`<section class="card"><${Blocks} blocks=${blocks} /></section>`)}<//>`;
}

function List() {
  const [days, setDays] = useState(0);
  const start = () => (days ? new Date(now() - days * DAY_MS).toISOString() : undefined);
  const result = useLoad(() => tool("Incidents", { start: start() }), [days, useChanges(...CHANGES, "AlarmsShelved")]);
  const periods = { 0: t("Open", "Открытые"), 1: t("Last day", "За сутки"), 7: t("Last week", "За неделю"), 90: t("Last 90 days", "За 90 дней") };
  return html`<div class="row">
      <h2 class="grow">${t("Incidents", "Инциденты")}</h2>
      <select value=${days} aria-label=${t("Which incidents", "Какие инциденты")} onChange=${({ target }) => setDays(Number(target.value))}>
        ${Object.entries(periods).map(([value, title]) => html`<option value=${value}>${title}</option>`)}
      </select>
    </div>
    <${Loaded} result=${result}>
      ${({ blocks, data: { incidents, shelved } }) => html`<p class="dim">${blocks[0]}</p>
        ${incidents.map((incident) => html`<${Card} key=${incident.number} incident=${incident} />`)}
        <${Standing} shelved=${shelved} />`}
    <//>`;
}

function Answer({ incident: { number, state, active } }) {
  const [text, setText] = useState("");
  const send = async (name, args) => (await attempt(() => tool(name, args))) && setText("");
  const annotate = (event) => (event.preventDefault(), send("AnnotateIncident", { number, text }));
  const shelve = () => attempt(() => tool("ShelveAlarms", { incident: number, until: new Date(now() + 3600_000).toISOString() }));
  const report = () => press(t(`Report on incident ${number}`, `Отчёт по инциденту ${number}`), { tool: "IncidentReport", args: { number } });
  const label = t("A note, or what fixed it", "Заметка или что помогло");
  return html`<form class="row" onSubmit=${annotate}>
    <input class="grow" maxlength="2000" value=${text} placeholder=${label} aria-label=${label} onInput=${({ target }) => setText(target.value)} />
    <button disabled=${!text.trim()}>${t("Add note", "Добавить")}</button>
    ${active > 0 && html`<button type="button" onClick=${shelve}>${t("Shelve for an hour", "Отложить на час")}</button>`}
    ${state !== "closed" && html`<button type="button" onClick=${() => send("CloseIncident", { number, note: text })}>${t("Close", "Закрыть")}</button>`}
    <button type="button" onClick=${report}>${t("Report", "Отчёт")}</button>
  </form>`;
}

function Details({ reply: { blocks, data: { incident } } }) {
  const { number, first, guidance, explanation, standing, timeline } = incident;
  const plots = blocks.filter((block) => block.kind === "plot");
  return html`<${Heading} incident=${incident}><h2><a href="#incidents">${t("Incidents", "Инциденты")}</a> / ${number}</h2><//>
    <p class="note ${tone(incident)} words"><strong>${t("First", "Первым")}:</strong> <${First} sign=${first} /></p>
    ${guidance.map((words) => html`<p class="note info words">${words}</p>`)}
    ${may("operator") && html`<${Answer} incident=${incident} />`}
    ${explanation && html`<section class="card stack">
      <h3>${t("Explanation", "Объяснение")}</h3><${Reply} reply=${explanation} offers=${may("operator") && !incident.passed} />
    </section>`}
    <${Blocks} blocks=${plots} />
    ${standing.length > 0 && html`<section class="card stack">
      <h3>${t("Still active", "Ещё действуют")}: ${incident.active}</h3>${standing.slice(0, 20).map((words) => html`<p class="words">${words}</p>`)}
    </section>`}
    <section class="card stack">
      <h3>${t("Timeline", "Хронология")}</h3>
      <${Table} rows=${timeline.map(({ at, text }) => [html`<time class="dim" title=${moment(at)}>${clock(at)}</time>`, html`<span class="words">${text}</span>`])} />
    </section>`;
}

function One({ number }) {
  const result = useLoad(() => tool("Incidents", { number }), [useChanges(...CHANGES)]);
  return html`<${Loaded} result=${result}>${(reply) => html`<${Details} reply=${reply} />`}<//>`;
}

const Page = ({ detail }) => (/^\d+$/.test(detail) ? html`<${One} key=${detail} number=${Number(detail)} />` : html`<${List} />`);

export default { title: { en: "Incidents", ru: "Инциденты" }, role: "observer", order: 5, Page };
