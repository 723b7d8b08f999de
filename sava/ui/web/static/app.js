// The frame around the pages.
import { api, attempt, say } from "./api.js";
import { Glance } from "./glance.js";
import { follow } from "./live.js";
import { SignIn, signIn } from "./signin.js";
import { clock, formatTime, html, machineMark, may, now, set, state, t, useEffect, useShared } from "./state.js";
import { useErrorBoundary } from "./vendor/hooks.min.js";
import { render } from "./vendor/preact.min.js";

const ROLES_RU = { knowledge: "читатель", observer: "наблюдатель", operator: "оператор", admin: "администратор" };
let pages = [];

function Preferences() {
  const choose = (key, value) => () => set({ [key]: (localStorage[key] = value) });
  const dark = state.theme === "dark";
  const theme = dark ? t("Light theme", "Светлая тема") : t("Dark theme", "Тёмная тема");
  return html`<button type="button" class="quiet" aria-label=${t("Русский", "English")} onClick=${choose("lang", t("ru", "en"))}>${t("RU", "EN")}</button>
    <button type="button" class="quiet" aria-label=${theme} title=${theme} onClick=${choose("theme", dark ? "light" : "dark")}>◐</button>`;
}

function Clock() {
  useShared("second");
  const zone = formatTime(now(), { hour: "numeric", timeZoneName: "short" }).split(" ").at(-1);
  return html`<time class="clock" title=${state.me.timezone}>${clock(now())} <small class="dim">${zone}</small></time>`;
}

function Header() {
  const { me, route, unseen = [], lostAt, practice } = useShared("route", "unseen", "lostAt", "practice");
  const machine = practice && route === "chat" ? "practice" : me.machine; // the other pages stay the machine's
  const mark = machineMark(machine);
  document.body.className = `on-${machine}`;
  document.title = `${lostAt ? "⚠ " : ""}${unseen.length ? `(${unseen.length}) ` : ""}${mark} · SAVA`;
  // A phone shows only some of the tabs.
  useEffect(() => void document.querySelector("nav [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" }), [route, state.lang]);
  const signOut = () => attempt(() => api("/api/sign-out", { method: "POST" }).then(() => location.reload()));
  const count = html`<span class="badge ${unseen.some((one) => one.urgent) ? "bad" : "warn"}">${unseen.length}</span>`;
  return html`<header class=${machine}>
      <h1 class="brand"><img src="/static/icon.svg" alt="" /><span>SAVA</span></h1>
      <strong class="mark">${mark}</strong>
      <span class="facility">${machine === "practice" ? t(practice.title) : me.facility}</span>
      <${Clock} />
      <span class="person">${me.name} <small class="dim">${t(me.role, ROLES_RU[me.role])}</small></span>
      <${Preferences} />
      <button class="quiet" onClick=${signOut}>${t("Sign out", "Выйти")}</button>
    </header>
    <nav>
      ${pages.map(({ name, title }, index) => html`<a href="#${name}" aria-current=${name === route ? "page" : null} title="Alt+${index + 1}">
        ${t(title)} ${name === "chat" && unseen.length > 0 && count}
      </a>`)}
    </nav>`;
}

function Banners() {
  const { lostAt, error, practice, route } = useShared("lostAt", "error", "practice", "route");
  const leave = t("End the practice", "Закончить тренировку");
  const where = () => {
    if (route !== "chat") return t("This page is not part of your practice.", "Эта страница к вашей тренировке не относится.");
    if (practice.ended) return t("Your practice's twin has stopped.", "Двойник вашей тренировки остановлен.");
    return t("What you say here goes to your own twin.", "Сказанное здесь получает ваш личный двойник.");
  };
  return html`<div class="banners" role="alert">
    ${lostAt && html`<p class="lost">
      ${t(`No connection since ${clock(lostAt)}. What you see is out of date. Reconnecting…`, `Нет связи с ${clock(lostAt)}. Данные на экране устарели. Подключаюсь…`)}
    </p>`}
    ${practice && html`<p class="note practice row">
      <span>${where()}</span><button class="quiet" onClick=${() => ((location.hash = "chat"), say(leave, { call: { tool: "EndPractice" } }))}>${leave}</button>
    </p>`}
    ${error && html`<p class="note bad row">
      <span>${error}</span><button class="quiet" aria-label=${t("Dismiss", "Закрыть")} onClick=${() => set({ error: null })}>✕</button>
    </p>`}
  </div>`;
}

/** A page that fails takes nothing else with it, least of all Stop. */
function Guarded({ children }) {
  const [error] = useErrorBoundary(console.error);
  return error ? html`<p class="note bad">${t("This page failed", "Сбой страницы")}: ${error.message}</p>` : children;
}

function Main() {
  const { route, detail } = useShared("route", "detail");
  const { Page, title } = pages.find(({ name }) => name === route);
  return html`<main class="page-${route}" aria-label=${t(title)}><${Guarded} key=${route}><${Page} detail=${detail} /><//></main>`;
}

function App() {
  const { me, lang, theme } = useShared("me", "lang", "theme");
  Object.assign(document.documentElement, { lang, className: theme });
  if (!me) return html`<${SignIn}><${Preferences} /><//>`;
  return html`<${Header} />
    <${Banners} />
    <${Main} key=${lang + theme} />
    <${Glance} key=${lang + theme} />`;
}

function navigate() {
  if (location.hash.startsWith("#code=")) return location.reload();
  const [name, ...detail] = location.hash.slice(1).split("/");
  const route = pages.some((page) => page.name === name) ? name : "chat";
  set({ route, detail: detail.join("/"), unseen: route === "chat" && !document.hidden ? [] : state.unseen });
}

async function loadPage(name) {
  try {
    return { name, ...(await import(`./pages/${name}.js`)).default };
  } catch (error) {
    console.error(error);
    set({ error: `${name}.js: ${error.message}` });
  }
}

const code = location.hash.match(/^#code=(.*)/)?.[1];
if (code != null) {
  history.replaceState(null, "", "/");
  await signIn(code);
}
set({ me: await api("/api/me").catch((error) => (error.status === 401 || set({ error: error.message }), null)) });
if (state.me) {
  follow();
  // What was typed outlives a reload, as when the session ends in the middle of a sentence.
  const drafts = `draft of ${state.me.name}`;
  set({ draft: sessionStorage[drafts] ?? "" });
  addEventListener("pagehide", () => (sessionStorage[drafts] = state.draft));
  pages = (await Promise.all(state.me.pages.map(loadPage))).filter((page) => page && may(page.role));
  pages.sort((a, b) => a.order - b.order);
  navigate();
  document.addEventListener("visibilitychange", navigate);
  addEventListener("keydown", ({ altKey, code }) => {
    const page = altKey && pages[code.replace("Digit", "") - 1];
    if (page) location.hash = page.name;
  });
}
addEventListener("hashchange", navigate);
render(html`<${App} />`, document.body.appendChild(Object.assign(document.createElement("div"), { id: "app" })));
