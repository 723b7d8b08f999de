// The documents: asking them with options, rating the answer, and adding or removing files.
import { api, attempt, html, Loaded, may, moment, Reply, t, Table, tool } from "../kit.js";
import { useEffect, useEvents, useLoad, useState } from "../kit.js";

const KINDS = ".pdf,.docx,.md,.markdown,.rst,.html,.htm,.txt";

function Rating({ answer }) {
  const [said, setSaid] = useState("");
  async function rate(event) {
    event.preventDefault();
    const args = { answer, helpful: event.submitter.value === "yes", comment: event.target.comment.value.trim() };
    if (await attempt(() => tool("RateAnswer", args))) setSaid(t("Thank you, it is noted.", "Спасибо, записано."));
  }
  const label = t("A comment, if you like", "Комментарий, если нужен");
  // Enter presses a form's first button, and must not rate by itself.
  const stay = (event) => event.key === "Enter" && event.preventDefault();
  return said ? html`<p class="dim" role="status">${said}</p>` : html`<form class="row" onSubmit=${rate}>
    <input class="grow" name="comment" maxlength="2000" placeholder=${label} aria-label=${label} onKeyDown=${stay} />
    <button value="yes">${t("That helped", "Ответ помог")}</button>
    <button value="no">${t("That did not help", "Ответ не помог")}</button>
  </form>`;
}

function Question({ bases }) {
  const [asked, setAsked] = useState(null);
  const result = useLoad(async () => asked && tool("FileSearch", asked), [asked]);
  function ask(event) {
    event.preventDefault();
    const { question, within, rewrite, rerank } = event.target;
    // An unticked box leaves the choice to the installation's settings.
    setAsked({ question: question.value, within: within.value, rewrite: rewrite.checked || null, rerank: rerank.checked || null });
  }
  const label = t("Ask the documents", "Вопрос к документам");
  return html`<form class="stack" onSubmit=${ask}>
      <div class="row">
        <input class="grow" name="question" required maxlength="2000" autocomplete="off" placeholder=${label} aria-label=${label} />
        <button class="primary" disabled=${asked && result.loading}>${t("Ask", "Спросить")}</button>
      </div>
      <div class="row dim">
        <select name="within" aria-label=${t("Knowledge base", "База знаний")}>
          <option value="">${t("All knowledge bases", "Все базы знаний")}</option>
          ${bases.map((base) => html`<option key=${base}>${base}</option>`)}
        </select>
        <label><input type="checkbox" name="rewrite" /> ${t("Reword the question", "Переформулировать вопрос")}</label>
        <label><input type="checkbox" name="rerank" /> ${t("Rerank", "Переранжировать")}</label>
      </div>
    </form>
    ${asked && html`<${Loaded} result=${result}>
      ${(reply) => reply && html`<div class="card stack">
        <${Reply} reply=${reply} offers=${false} />
        <${Rating} key=${reply.data.answer} answer=${reply.data.answer} />
      </div>`}
    <//>`}`;
}

function Adding({ bases }) {
  const [status, setStatus] = useState([]);
  const [busy, setBusy] = useState(false);
  async function add(event) {
    event.preventDefault();
    const form = event.target, files = [...form.files.files], base = form.base.value.trim() || "files", notes = [];
    let added = 0;
    setBusy(true);
    for (const [index, file] of files.entries()) {
      setStatus([t(`Reading ${index + 1} of ${files.length}…`, `Читаю ${index + 1} из ${files.length}…`), ...notes]);
      try {
        const { sha256 } = await api("/api/documents/files", { body: file });
        const updated = new Date(file.lastModified).toISOString();
        const { data } = await tool("AddDocuments", { base, files: [{ source: `${base}/${file.name}`, sha256, updated }] });
        added += data.added.length;
        notes.push(...Object.values({ ...data.failed, ...data.warnings }).map((reason) => `${file.name}: ${reason}`));
      } catch (error) {
        notes.push(`${file.name}: ${error.message}`);
      }
    }
    setStatus([t(`Documents added: ${added}.`, `Добавлено документов: ${added}.`), ...notes]);
    setBusy(false);
    form.files.value = "";
  }
  const label = t("Knowledge base", "База знаний");
  return html`<form class="row" onSubmit=${add}>
      <input class="grow" type="file" name="files" multiple required accept=${KINDS} aria-label=${t("Files", "Файлы")} />
      <input name="base" list="bases" maxlength="60" placeholder=${`${label}: files`} aria-label=${label} />
      <datalist id="bases">${bases.map((base) => html`<option value=${base} />`)}</datalist>
      <button disabled=${busy}>${t("Add", "Добавить")}</button>
    </form>
    ${status.map((line, index) => html`<p class="words ${index ? "note warn" : "dim"}" role="status">${line}</p>`)}`;
}

function Indexing({ seq, first }) {
  const [progress, setProgress] = useState(first);
  useEffect(() => {
    if (progress.seq >= seq) return;
    const timer = setTimeout(() => api("/api/documents/progress").then(setProgress, () => setProgress({ ...progress })), 1000);
    return () => clearTimeout(timer);
  }, [progress, seq]);
  if (progress.seq >= seq) return progress.problem && html`<p class="note warn">${t(progress.problem)}</p>`;
  const words = progress.fetching_model
    ? t("Downloading the embedding model; keywords work meanwhile", "Загружается модель эмбеддингов; пока работает поиск по словам")
    : t("Indexing", "Индексация");
  return html`<div class="row dim"><progress value=${progress.done} max=${progress.total || 1} aria-label=${words} /> ${words}</div>`;
}

function Feed({ feed: { name, at, problem, unread } }) {
  return html`<div class="note ${problem ? "bad" : ""} words">
    <p>${name} <span class="dim">${moment(at)}</span> ${problem ? t(problem) : t("in step", "обновлено")}</p>
    ${Object.entries(unread).map(([source, reason]) => html`<p class="warn">${source}: ${t(reason)}</p>`)}
  </div>`;
}

function Shelf({ listing: { documents, total }, reading }) {
  const remove = ({ source, title }) =>
    confirm(t(`Remove “${title}”?`, `Удалить «${title}»?`)) && attempt(() => tool("RemoveDocuments", { sources: [source] }));
  const rows = Object.entries(documents).map(([version, one]) => [
    html`<a href="/api/documents/versions/${version}" target="_blank">${one.title}</a>
      <p class="dim words"><small>${one.source}</small></p>`,
    one.base,
    one.updated.slice(0, 10),
    may("operator") && !one.remote_id ? html`<button class="quiet" onClick=${() => remove(one)}>${t("Remove", "Удалить")}</button>` : "",
  ]);
  if (!total) return html`<p class="dim">${reading ? t("Reading…", "Читаю…") : t("No documents.", "Документов нет.")}</p>`;
  return html`<${Table} header=${t(["Document", "Base", "Date", ""], ["Документ", "База", "Дата", ""])} rows=${rows} />
    ${total > rows.length && html`<p class="dim">${t(`The latest ${rows.length} of ${total}.`, `Последние ${rows.length} из ${total}.`)}</p>`}`;
}

function Page() {
  const [like, setLike] = useState("");
  const ready = useLoad(() => tool("ListDocuments")); // the twin's manual comes in at first use
  const result = useLoad(() => api("/api/documents", { query: { like } }), [like, ready.loading, useEvents("DocumentsChanged")]);
  const filter = t("Filter by name", "Отбор по названию");
  return html`<h2>${t("Documents", "Документы")}</h2>
    <${Loaded} result=${result}>
      ${(listing) => html`<${Question} bases=${listing.bases} />
        <div class="row">
          <h3 class="grow">${t("What SAVA has read", "Что прочитано")}</h3>
          <input type="search" maxlength="1000" placeholder=${filter} aria-label=${filter} onInput=${({ target }) => setLike(target.value.trim())} />
        </div>
        ${may("operator") && html`<${Adding} bases=${listing.bases} />`}
        <${Indexing} seq=${listing.seq} first=${listing.progress} />
        ${listing.feeds.map((feed) => html`<${Feed} feed=${feed} />`)}
        <${Shelf} listing=${listing} reading=${ready.loading || result.loading} />`}
    <//>`;
}

export default { title: { en: "Documents", ru: "Документы" }, role: "knowledge", order: 50, Page };
