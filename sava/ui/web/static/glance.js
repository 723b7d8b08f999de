// The machine at a glance: the run, what waits for a second operator, and the orbit.
import { press } from "./api.js";
import { Progress, Proposal } from "./reply.js";
import { clock, figure, html, machineMark, may, now, set, state, t, unit, useRef, useShared, useState } from "./state.js";

const FLAWS = {
  busy: { en: "busy", ru: "занято" },
  no_answer: { en: "no answer", ru: "нет ответа" },
  invalid: { en: "invalid", ru: "недостоверно" },
  not_finite: { en: "not a number", ru: "не число" },
  stale: { en: "stale", ru: "устарело" },
};

function Run({ board, practice }) {
  const { lostAt } = useShared("lostAt");
  const run = board?.run;
  if (!run) {
    const known = board && !lostAt;
    return html`<section class="run ${known ? "good" : "dim"}" role="status">
      <h2>${known ? t("No run in progress", "Запусков нет") : t("State unknown", "Состояние неизвестно")}</h2>
    </section>`;
  }
  const running = run.state === "running";
  const act = (words, tool) => () => press(words, { tool, args: { run: run.id } }, practice);
  const [restore, review] = [t("Put it back", "Верни как было"), t("I have reviewed the run", "Запуск разобран")];
  return html`<section class="run stack ${lostAt ? "dim" : running ? "warn" : "bad"}" role="status">
    <h2>${running ? t("Equipment busy", "Оборудование занято") : t("Run interrupted", "Запуск прерван")}</h2>
    <p>${t(run.purpose)} <span class="dim">· ${run.operator}, ${clock(run.started)}</span></p>
    ${running && html`<${Progress} progress=${board.progress} practice=${practice} />`}
    ${!running && (practice || may("operator")) &&
    html`<div class="row">
      <button onClick=${act(restore, "Restore")}>${restore}</button>
      <button onClick=${act(review, "ReviewRun")}>${review}</button>
    </div>`}
  </section>`;
}

function Waiting() {
  const { board, me } = useShared("board");
  const others = board?.answers.filter((answer) => answer.by !== me.name).map((answer) => answer.proposal);
  return (may("operator") ? (board?.waiting ?? []) : [])
    .filter(({ id }) => others.includes(id))
    .map((proposal) => html`<section key=${proposal.id} class="waiting stack">
      <h2 class="warn">${t("Waiting for a second operator", "Ждёт второго оператора")}</h2>
      <${Proposal} proposal=${proposal} />
    </section>`);
}

const roundUp = (value) => {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * [1, 2, 5, 10].find((step) => step * decade >= value);
};

// One scale for each unit. It shrinks late and not too far, or a corrected orbit would look as bad as before.
const HOLD_MS = 600_000;
let smallest = { mm: 0.2, µm: 200, um: 200 };
let scales = {};

function rescale(traces) {
  for (const units of new Set(traces.map((trace) => trace.units))) {
    const alike = traces.filter((trace) => trace.units === units);
    const largest = Math.max(smallest[units] ?? 0, ...alike.flatMap(({ pickups }) => pickups.map(({ value }) => Math.abs(value ?? 0))));
    const [needed, old] = [largest && roundUp(largest), scales[units]];
    if (needed && (!old || needed >= old.scale || now() > old.until)) scales[units] = { scale: needed, until: now() + HOLD_MS };
  }
}

function fit() {
  [smallest, scales] = [{}, {}];
  set({ orbit: state.orbit?.slice() });
}

const lastGood = new Map(); // to show, greyed out, while a run moves the beam

function Trace({ trace: { plane, units, pickups }, stale }) {
  const held = useRef({ units }).current;
  held.units = units || held.units;
  const points = pickups.map((pickup) => {
    const flaw = pickup.flaw ?? (stale || pickup.stale ? "stale" : null);
    const value = flaw === "busy" ? lastGood.get(pickup.pv) : pickup.value;
    lastGood.set(pickup.pv, value);
    return { ...pickup, flaw, value, tone: flaw ? "old" : ["", "warn", "bad"][pickup.severity] };
  });
  const scale = scales[held.units]?.scale ?? 1;
  const fresh = points.filter(({ flaw, value }) => !flaw && value != null);
  const rms = Math.sqrt(fresh.reduce((sum, { value }) => sum + value ** 2, 0) / fresh.length);
  const decimals = Math.max(0, Math.min(9, 2 - Math.floor(Math.log10(scale) - 0.001)));
  const fixed = (value) => Number(value.toFixed(decimals)).toFixed(decimals); // twice, against "-0.000"
  const flaws = [...new Set(points.map(({ flaw }) => flaw).filter(Boolean))].map((flaw) => t(FLAWS[flaw]));
  const few = points.length <= 7;
  const bar = ({ pv, value, flaw, tone }) => {
    const height = `${50 * Math.min(1, Math.abs(value ?? 0) / scale)}%`;
    return html`<span class=${tone} title="${pv}: ${figure(value, held.units)} ${flaw ? t(FLAWS[flaw]) : ""}">
      ${value == null ? flaw !== "busy" && "×" : html`<i style=${{ height, [value < 0 ? "top" : "bottom"]: "50%" }} />`}
    </span>`;
  };
  return html`<div class="trace plane-${plane} ${fresh.length ? "" : "stale"}">
    <div class="row">
      <b>${plane}</b>
      ${fresh.length > 0 && html`<span>${t("rms", "скз")} <strong>${fixed(rms)}</strong> ${unit(held.units)}</span>`}
      <span class="warn">${flaws.join(", ")}</span>
      ${held.units in scales && html`<button class="quiet" title=${t("Fit the scale", "Подобрать масштаб")} onClick=${fit}>
        ±${figure(scale, held.units)}
      </button>`}
    </div>
    <div class="bars">${points.map(bar)}</div>
    <div class="labels ${few ? "" : "ends"}">
      ${(few ? points : [points[0], points.at(-1)]).map(({ label, value, tone }) =>
        html`<span class=${tone}><small>${label}</small>${few && (value == null ? "—" : html`<data>${fixed(value)}</data>`)}</span>`)}
    </div>
  </div>`;
}

function Orbit() {
  const { practice, lostAt } = useShared("orbit", "practice", "lostAt");
  const { orbit } = practice ?? state;
  const last = useRef([]);
  const traces = (last.current = orbit ?? last.current);
  rescale(traces);
  if (orbit?.length === 0) {
    return html`<p class="dim">${t("The facility's description names no pickups to show.", "В описании установки нет пикапов.")}</p>`;
  }
  return [...new Set(traces.map(({ line }) => t(line)))].map((title) => html`<section key=${title} class="orbit">
    <h2>${t("Orbit", "Орбита")} · ${title}</h2>
    ${traces.filter(({ line }) => t(line) === title).map((trace) =>
      html`<${Trace} key=${trace.plane} trace=${trace} stale=${Boolean(lostAt) || !orbit} />`)}
  </section>`);
}

export function Glance() {
  const { board, practice } = useShared("board", "practice");
  const [open, setOpen] = useState(false);
  if (!practice && !may("observer")) return null;
  // In a practice the panel shows the private twin, but a run on the machine stays in sight, with its Stop.
  const beside = practice && board?.run && html`<div class="beside stack">
    <strong class="bad">${machineMark(state.me.machine)}</strong><${Run} board=${board} />
  </div>`;
  return html`<aside class=${open ? "open" : ""} aria-label=${t("The machine", "Машина")}>
    ${beside}
    ${practice && html`<strong class="practice-mark">${machineMark("practice")}</strong>`}
    ${!practice?.ended && html`<${Run} board=${practice ? practice.board : board} practice=${practice} />`}
    <button class="quiet unfold" aria-expanded=${open} onClick=${() => setOpen(!open)}>${t("Orbit", "Орбита")} ${open ? "▴" : "▾"}</button>
    ${!practice && board?.blocked && html`<p class="note bad">${t("Writing is blocked", "Запись заблокирована")}: ${board.blocked}</p>`}
    ${!practice && html`<${Waiting} />`}
    <div class="orbits"><${Orbit} key=${practice?.id} /></div>
  </aside>`;
}
