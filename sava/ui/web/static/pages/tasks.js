// Tasks delegated to the groups: asking, the groups' drafts and answers, and what it all cost.
import { api, attempt, html, Loaded, may, moment, Sources, state, t, tool, useEvents, useLoad, useState } from "../kit.js";

const PAGE = 50;
const CHANGES = ["TaskOpened", "TaskClosed", "TaskReported", "MessageSent", "MessageAccepted", "MessageRejected", "SummaryWorded", "BudgetExhausted"];
const STATUSES = {
  on_track: { en: "On track", ru: "По плану", tone: "good" },
  at_risk: { en: "At risk", ru: "Под угрозой", tone: "warn" },
  blocked: { en: "Blocked", ru: "Заблокировано", tone: "bad" },
};
const STAGES = {
  asked: { en: "No word yet", ru: "Пока молчит", tone: "dim" },
  understood: { en: "Drafting", ru: "Готовит черновик", tone: "dim" },
  drafted: { en: "Awaits approval", ru: "Ждёт утверждения", tone: "info" },
  approved: { en: "Approved, not yet sent", ru: "Утверждено, не отправлено", tone: "info" },
  answered: { en: "Answered", ru: "Ответ получен", tone: "dim" },
  objected: { en: "Sent back", ru: "Возвращена", tone: "warn" },
  refused: { en: "Could not answer", ru: "Ответить не удалось", tone: "bad" },
};
const STATES = {
  open: { en: "Open", ru: "Идёт", tone: "info" },
  complete: { en: "Finished", ru: "Завершена", tone: "dim" },
  quorum: { en: "Quorum reached", ru: "Кворум набран", tone: "dim" },
  deadline: { en: "Deadline passed", ru: "Срок вышел", tone: "warn" },
  cancelled: { en: "Cancelled", ru: "Отменена", tone: "dim" },
};

const Badge = ({ of }) => html`<span class="badge ${of.tone}">${t(of)}</span>`;
const goalOf = ({ contract: { goal } }) => (goal === "status" ? t("Status", "Статус") : goal);
const Field = ({ label, children }) => html`<label class="stack grow"><small class="dim">${label}</small>${children}</label>`;

function useAction() {
  const [busy, setBusy] = useState(false);
  const act = (action) => async (event) => {
    event.preventDefault();
    setBusy(true);
    await attempt(() => action(event.target));
    setBusy(false);
  };
  return [busy, act];
}

function Ask({ groups }) {
  const [busy, act] = useAction();
  const ask = act(async (form) => {
    const asked = new FormData(form);
    if (!asked.has("groups")) throw new Error(t("Choose at least one group.", "Выберите хотя бы одну группу."));
    const { data } = await tool("CollectStatus", {
      goal: asked.get("goal").trim() || undefined,
      deadline: new Date(Date.now() + state.skewMs + asked.get("hours") * 3600_000).toISOString(),
      groups: asked.getAll("groups"),
      completion: asked.get("quorum") ? `QUORUM(${asked.get("quorum")})` : undefined,
    });
    location.hash = `tasks/${data.number}`;
  });
  return html`<form class="card stack" onSubmit=${ask}>
    <div class="row">
      <${Field} label=${t("Goal", "Цель")}><input name="goal" maxlength="500" autocomplete="off" placeholder=${t("Status", "Статус")} /><//>
      <${Field} label=${t("Hours until the deadline", "Часов до срока")}><input name="hours" type="number" min="0.01" max="2160" step="any" defaultValue="2" required /><//>
      <${Field} label=${t("Answers that are enough", "Достаточно ответов")}><input name="quorum" type="number" min="1" placeholder=${t("All", "Все")} /><//>
    </div>
    <div class="row">
      ${Object.entries(groups).map(([name, title]) => html`<label><input type="checkbox" name="groups" value=${name} defaultChecked /> ${t(title)}</label>`)}
      <span class="grow" />
      <button class="primary" disabled=${busy}>${t("Ask the groups", "Запросить")}</button>
    </div>
  </form>`;
}

function Editor({ number, part, done }) {
  const [{ group, version, report }] = useState(part); // what was being edited, even if a colleague saves first
  const [busy, act] = useAction();
  const save = act(async (form) => {
    const { blockers, cite, ...rest } = Object.fromEntries(new FormData(form));
    const lines = blockers.split("\n").filter((line) => line.trim());
    await api(`/api/tasks/${number}/revisions`, { body: { ...rest, group, version, blockers: lines, cite: cite.split(/\s+/).filter(Boolean) } });
    done();
  });
  return html`<form class="stack" onSubmit=${save}>
    <div class="row">
      <${Field} label=${t("Status", "Статус")}><select name="status">
        ${Object.entries(STATUSES).map(([name, words]) => html`<option value=${name} defaultSelected=${name === report.status}>${t(words)}</option>`)}
      </select><//>
      <${Field} label=${t("Ready by", "Готовность")}><input name="ready_by" type="date" defaultValue=${report.ready_by ?? ""} /><//>
    </div>
    <${Field} label=${t("Blockers, one per line", "Что мешает, по одному в строке")}><textarea name="blockers" rows="3" defaultValue=${report.blockers.map((line) => t(line)).join("\n")} /><//>
    <${Field} label=${t("Help needed", "Нужна помощь")}><input name="help" maxlength="500" defaultValue=${report.help ? t(report.help) : ""} /><//>
    <${Field} label=${t("More sources", "Ещё источники")}><input name="cite" placeholder="logbook:12 incident:3" /><//>
    <div class="row">
      <button class="primary" disabled=${busy}>${t("Save", "Сохранить")}</button>
      <button type="button" onClick=${done}>${t("Back", "Назад")}</button>
    </div>
  </form>`;
}

function Approve({ number, parts, children }) {
  const [busy, act] = useAction();
  const versions = Object.fromEntries(parts.map(({ group, version }) => [group, version]));
  return html`<button class="primary" disabled=${busy} onClick=${act(() => tool("ApproveDrafts", { task: number, versions }))}>${children}</button>`;
}

function Group({ number, part, sources }) {
  const [editing, setEditing] = useState(false);
  const { report, understanding: said, mine, version } = part;
  const lacks = said?.lacks.map((lack) => t(lack)).join(", ") || t("nothing", "ничего");
  return html`<section class="card stack" data-group=${part.group}>
    <div class="row">
      <h3 class="grow">${t(part.title)}</h3>
      ${part.missing && html`<span class="badge bad">${t("Missing", "Нет ответа")}</span>`}
      ${part.late && html`<span class="badge warn">${t("Late", "С опозданием")}</span>`}
      ${!part.approved_by && html`<${Badge} of=${STAGES[part.stage]} />`}
      ${report && html`<${Badge} of=${STATUSES[report.status]} />`}
    </div>
    ${part.contradictions.map((clash) => html`<p class="note bad words">${t("Contradiction", "Противоречие")}: ${t(clash)}</p>`)}
    ${part.notes.map((note) => html`<p class="note words">${t(note)}</p>`)}
    ${said && html`<small class="dim">${t(`Will return ${said.returns}; lacks ${lacks}.`, `Вернёт ${said.returns}; не хватает: ${lacks}.`)}</small>`}
    ${editing && mine
      ? html`<${Editor} number=${number} part=${part} done=${() => setEditing(false)} />`
      : report && html`
        ${report.blockers.map((line) => html`<p class="words"><b>${t("Blocker", "Мешает")}:</b> ${t(line)}</p>`)}
        ${report.help && html`<p class="words"><b>${t("Help needed", "Нужна помощь")}:</b> ${t(report.help)}</p>`}
        <p class="dim">
          ${t("Ready by", "Готовность")}: ${report.ready_by ?? t("no date", "даты нет")} · ${t("as of", "по данным на")} ${moment(report.as_of)}
          ${part.approved_by && ` · ${t("approved by", "утверждение:")} ${part.approved_by}`}
        </p>
        <${Sources} sources=${sources.filter(({ heading }) => heading === t(part.title)).map((one) => ({ ...one, heading: "" }))} />
        ${mine && html`<div class="row">
          <${Approve} number=${number} parts=${[part]}>${t(`Approve version ${version}`, `Утвердить версию ${version}`)}<//>
          <button onClick=${() => setEditing(true)}>${t("Edit", "Изменить")}</button>
        </div>`}`}
  </section>`;
}

function Task({ reply: { data: task, blocks, sources } }) {
  const [busy, act] = useAction();
  const { number, contract, parts } = task;
  const own = parts.filter(({ mine, report }) => mine && report);
  const cancels = task.state === "open" && (task.asker === state.me.name || may("admin"));
  return html`<div class="row">
      <a href="#tasks">← ${t("Tasks", "Задачи")}</a>
      <h2 class="grow words">${number}. ${goalOf(task)} <${Badge} of=${STATES[task.state]} /></h2>
      ${own.length > 1 && html`<${Approve} number=${number} parts=${own}>${t("Approve all", "Утвердить все")}<//>`}
      ${cancels && html`<button disabled=${busy} onClick=${act(() => tool("CancelTask", { task: number }))}>${t("Cancel the task", "Отменить задачу")}</button>`}
    </div>
    <p class="dim">
      ${task.asker} · ${t("by", "срок")} ${moment(contract.deadline)} · ${contract.completion.startsWith("QUORUM") ? `${t("quorum", "кворум")} ${contract.completion.slice(7, -1)}` : t("waits for all", "ждёт всех")} · ${t("answers", "ответов")}: ${task.answered}/${parts.length}<br />
      ${blocks.at(-1)}
    </p>
    ${task.wording && html`<p class="note words">${t("In the model's words, unchecked", "Словами модели (не проверено)")}: ${task.wording}</p>`}
    ${parts.map((part) => html`<${Group} key=${part.group} number=${number} part=${part} sources=${sources} />`)}`;
}

function List({ data: { tasks, groups }, before, setBefore }) {
  const none = !Object.keys(groups).length;
  return html`<h2>${t("Tasks for the groups", "Задачи для групп")}</h2>
    ${none && html`<p class="dim">${t("The facility's description names no groups.", "В описании установки нет групп.")}</p>`}
    ${!none && may("operator") && html`<${Ask} groups=${groups} />`}
    ${tasks.map((task) => html`<div class="card row" key=${task.number}>
      <a class="grow words" href="#tasks/${task.number}">${task.number}. ${goalOf(task)}</a>
      <small class="dim">${task.asker} · ${moment(task.contract.deadline)} · ${task.answered}/${task.parts.length} · ${t("tokens", "токенов")}: ${task.cost.tokens}</small>
      ${task.parts.some(({ mine }) => mine) && html`<span class="badge warn">${t("Awaits you", "Ждёт вас")}</span>`}
      <${Badge} of=${STATES[task.state]} />
    </div>`)}
    <div class="row">
      ${before && html`<button onClick=${() => setBefore(null)}>${t("Latest", "Последние")}</button>`}
      ${tasks.at(-1)?.number > 1 && html`<button onClick=${() => setBefore(tasks.at(-1).number)}>${t("Earlier", "Раньше")}</button>`}
    </div>`;
}

function Page({ detail }) {
  const [before, setBefore] = useState(null);
  const load = () => (detail ? api(`/api/tasks/${Number(detail)}`, { query: { lang: state.lang } }) : api("/api/tasks", { query: { before, limit: PAGE } }));
  const result = useLoad(load, [detail, before, useEvents(...CHANGES)]);
  return html`<${Loaded} result=${result}>
    ${(reply) => (reply.data.tasks ? html`<${List} data=${reply.data} before=${before} setBefore=${setBefore} />` : html`<${Task} key=${reply.data.number} reply=${reply} />`)}
  <//>`;
}

export default { title: { en: "Tasks", ru: "Задачи" }, role: "observer", order: 30, Page };
