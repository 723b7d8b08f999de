// What people asked and the documents did not tell them.
import { html, Loaded, moment, t, tool, useEvents, useLoad } from "../kit.js";

function Gap({ gap: { question, times, last_at, answered, sources, comments } }) {
  return html`<div class="card stack">
    <p class="words">${question}</p>
    <div class="row">
      <span class="badge ${answered ? "warn" : "dim"}">${answered ? t("Rated badly", "Плохая оценка") : t("No answer", "Нет ответа")}</span>
      <small class="dim words">${[`${times}×`, moment(last_at), ...sources].join(" · ")}</small>
    </div>
    ${comments.map((comment) => html`<p class="note words">${comment}</p>`)}
  </div>`;
}

function Page() {
  const result = useLoad(() => tool("DocumentGaps"), [useEvents("QuestionAsked", "AnswerRated")]);
  return html`<h2>${t("Gaps in the documentation", "Пробелы в документации")}</h2>
    <${Loaded} result=${result}>
      ${({ data: { gaps } }) => gaps.length
        ? html`<div class="stack">${gaps.map((gap) => html`<${Gap} gap=${gap} />`)}</div>`
        : html`<p class="dim">${t("No gaps are known.", "Пробелов не замечено.")}</p>`}
    <//>`;
}

export default { title: { en: "Gaps", ru: "Пробелы" }, role: "observer", order: 51, Page };
