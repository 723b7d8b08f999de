// Drawing the blocks of a reply. Every string goes in as text, never as markup.
import { Plot } from "./plot.js";
import { html, t, useMemo } from "./state.js";

export const fileUrl = ({ sha256, name, media_type }) => `/api/files/${sha256}?${new URLSearchParams({ name, media_type })}`;

/** Cells may be text or elements. */
export function Table({ header = [], rows }) {
  // Prose wraps; a channel's name or a figure must not.
  const kind = (cell) => (typeof cell !== "string" ? "" : cell.length > 32 && cell.includes(" ") ? "prose" : "datum");
  return html`<div class="table">
    <table>
      ${header.length > 0 && html`<thead><tr>${header.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead>`}
      <tbody>
        ${rows.map((row) => html`<tr>${row.map((cell) => html`<td class=${kind(cell)}>${cell}</td>`)}</tr>`)}
      </tbody>
    </table>
  </div>`;
}

function File({ file }) {
  const url = fileUrl(file);
  if (/^image\/(png|jpeg|gif|webp)$/.test(file.media_type)) {
    return html`<a class="picture" href=${url} target="_blank"><img src=${url} alt=${file.name} loading="lazy" /></a>`;
  }
  if (file.media_type.startsWith("audio/")) return html`<audio controls preload="none" src=${url} />`;
  return html`<a class="chip" href=${url} target="_blank">${file.name}</a>`;
}

function draw(block) {
  if (typeof block === "string") return block && html`<p class="words">${block}</p>`;
  if (block.kind === "table") return html`<${Table} ...${block} />`;
  return block.kind === "plot" ? html`<${Plot} plot=${block} />` : html`<${File} file=${block} />`;
}

export const Blocks = ({ blocks }) => useMemo(() => blocks.length > 0 && html`<div class="blocks">${blocks.map(draw)}</div>`, [blocks]);

export function Sources({ sources }) {
  const item = ({ source, title, page, heading, date, url }) => {
    const link = [url, source].find((address) => /^(https?:\/\/|\/api\/|\/#)/i.test(address ?? ""));
    const details = [heading, page != null && t(`p. ${page}`, `с. ${page}`), date].filter(Boolean).join(" · ");
    return html`<li title=${source}>
      ${link ? html`<a href=${link} target="_blank" rel="noreferrer">${title || source}</a>` : title || source}
      ${details && html`<span class="dim"> · ${details}</span>`}
    </li>`;
  };
  return sources.length > 0 && html`<ol class="sources" aria-label=${t("Sources", "Источники")}>${sources.map(item)}</ol>`;
}

/** Draws what `useLoad` returned: the error, a wait, or its child, a function of the data. */
export function Loaded({ result: { data, error, loading }, children }) {
  if (error) return html`<p class="note bad" role="alert">${error}</p>`;
  return data === undefined ? loading && html`<p class="dim">${t("Loading…", "Загрузка…")}</p>` : children(data);
}

export const OUTCOMES = {
  applied: { en: "Done", ru: "Выполнено", tone: "good" },
  refused: { en: "Refused", ru: "Отказано", tone: "warn" },
  stopped: { en: "Stopped", ru: "Остановлено", tone: "warn" },
  failed: { en: "Failed", ru: "Не выполнено", tone: "bad" },
  unknown: { en: "Outcome unknown", ru: "Исход неизвестен", tone: "bad" },
};

export const Outcome = ({ of }) => OUTCOMES[of] && html`<span class="badge ${OUTCOMES[of].tone}">${t(OUTCOMES[of])}</span>`;
