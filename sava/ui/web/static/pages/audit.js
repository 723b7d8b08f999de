// The auditor's timeline. `#audit/CORRELATION` follows one request to its caputs.
import { api, clock, figure, html, Loaded, moment, state, t, Table, useEffect, useLoad, useMemo, useRef, useState } from "../kit.js";

const DRAWN = 200; // a busy shift has tens of thousands of steps
const TROUBLE = /Failed|Unknown|Interrupted|Stopped/;
const tone = (type) => (TROUBLE.test(type) ? "bad" : /Refused|Voided|Rejected/.test(type) ? "warn" : /^Write/.test(type) ? "info" : "dim");

function Seals() {
  const [round, setRound] = useState(0);
  const result = useLoad(() => api("/api/audit/verify"), [round]);
  const verdict = ({ ok, events, sealed_through, problems }) => html`<div class="note row ${ok ? "good" : "bad"}" role="status">
    <div class="grow">
      <strong class=${ok ? "good" : "bad"}>${ok ? t("The seals verify. ", "Печати верны. ") : t("The log is NOT intact. ", "Журнал событий повреждён. ")}</strong>
      ${t(`Events: ${events}; sealed through #${sealed_through}.`, `Событий: ${events}; запечатано по № ${sealed_through}.`)}
      ${problems.map((problem) => html`<p class="words">${problem}</p>`)}
    </div>
    <button class="quiet" disabled=${result.loading} onClick=${() => setRound(round + 1)}>${t("Verify again", "Проверить снова")}</button>
  </div>`;
  return html`<${Loaded} result=${result}>${verdict}<//>`;
}

function Detail({ step, following, written }) {
  const [at, setAt] = useState(step.at);
  useEffect(() => {
    const timer = setTimeout(() => setAt(step.at), 150); // not for each step that is only passed over
    return () => clearTimeout(timer);
  }, [step.at]);
  const result = useLoad(() => api("/api/audit/replay", { query: { start: at, end: at } }), [at]);
  const setpoints = ({ setpoints }) => {
    const rows = Object.keys(setpoints).sort().map((pv) => [pv, figure(setpoints[pv])]);
    return html`<${Table} rows=${rows.filter(([pv]) => written.has(pv))} />
      <details><summary class="dim">${t("All channels", "Все каналы")}</summary><${Table} rows=${rows} /></details>`;
  };
  return html`<section class="card stack detail">
    <h3>#${step.seq} ${step.type}</h3>
    <p class="dim">${moment(step.at)} · ${step.actor}</p>
    <p class="words">${step.text}</p>
    ${!following && html`<a href="#audit/${step.correlation}">${t("Follow this request", "Проследить этот запрос")}</a>`}
    <h3>${t("Setpoints at this step", "Уставки на этом шаге")}</h3>
    <div class=${at !== step.at || result.loading ? "dim" : ""}><${Loaded} result=${result}>${setpoints}<//></div>
  </section>`;
}

function Timeline({ steps, following }) {
  const last = steps.length - 1;
  const [index, setIndex] = useState(following ? 0 : last);
  const list = useRef();
  const writes = (step) => /^Write|ChangedOutside/.test(step.type);
  const written = useMemo(() => new Set(steps.filter(writes).flatMap((step) => step.text.split(/[:,]?\s/))), [steps]);
  useEffect(() => void list.current?.querySelector("[aria-selected=true]").scrollIntoView({ block: "nearest" }), [index]);
  if (!steps.length) return html`<p class="dim">${t("Nothing happened in this time.", "За это время ничего не произошло.")}</p>`;
  const go = (to) => setIndex(Math.max(0, Math.min(last, to)));
  const press = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: last, Home: -last }[event.key];
    if (by) event.preventDefault(), go(index + by);
  };
  const first = Math.max(0, (Math.floor(index / DRAWN) - 1) * DRAWN);
  const row = (step, offset) => html`<li key=${step.seq} id="step-${step.seq}" role="option" aria-selected=${first + offset === index}
    class="step ${!following && step.correlation === steps[index].correlation ? "kin" : ""}" onClick=${() => go(first + offset)}>
    <time class="dim">${clock(step.at)}</time><span class=${tone(step.type)}>${step.type}</span>
    <span>${step.actor !== steps[first + offset - 1]?.actor && html`<b>${step.actor} </b>`}${step.text.slice(0, 200)}</span>
  </li>`;
  return html`<div class="row">
      <button aria-label=${t("Previous step", "Предыдущий шаг")} onClick=${() => go(index - 1)}>‹</button>
      <button aria-label=${t("Next step", "Следующий шаг")} onClick=${() => go(index + 1)}>›</button>
      <input class="grow" type="range" max=${last} value=${index} aria-label=${t("Step", "Шаг")} onInput=${({ target }) => go(Number(target.value))} />
      <span class="dim">${index + 1} / ${steps.length}</span>
    </div>
    <div class="split">
      <ol class="card steps" ref=${list} role="listbox" tabindex="0" aria-label=${t("Timeline", "Хронология")}
        aria-activedescendant="step-${steps[index].seq}" onKeyDown=${press}>
        ${steps.slice(first, first + 3 * DRAWN).map(row)}
      </ol>
      <${Detail} step=${steps[index]} following=${following} written=${written} />
    </div>`;
}

function Page({ detail: correlation }) {
  const [range, setRange] = useState({});
  const [loads, setLoads] = useState(false);
  const query = { ...(correlation ? { correlation } : range), lang: state.lang, page_loads: loads };
  const result = useLoad(() => api("/api/audit/replay", { query }), [range, correlation, loads]);
  const show = (event) => (event.preventDefault(), setRange(Object.fromEntries(new FormData(event.target))));
  const bound = (name, label) => html`<label class="dim">${label} <input type="datetime-local" name=${name} defaultValue=${range[name]} /></label>`;
  const title = correlation ? t("One request", "Один запрос") : range.start || range.end ? t("Timeline", "Хронология") : t("The last 12 hours", "Последние 12 часов");
  return html`<form class="row" onSubmit=${show}>
      <h2 class="grow">${title}</h2>
      ${correlation
        ? html`<a href="#audit">${t("Back to the whole timeline", "Ко всей хронологии")}</a>`
        : html`${bound("start", t("from", "с"))} ${bound("end", t("to", "по"))} <button>${t("Show", "Показать")}</button>
          <label class="dim"><input type="checkbox" checked=${loads} onChange=${() => setLoads(!loads)} /> ${t("Page loads", "Загрузки страниц")}</label>`}
    </form>
    <${Seals} />
    <${Loaded} result=${result.loading ? { loading: true } : result}>${({ steps }) => html`<${Timeline} steps=${steps} following=${correlation} />`}<//>`;
}

export default { title: { en: "Audit", ru: "Аудит" }, role: "observer", order: 90, Page };
