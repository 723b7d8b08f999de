// What the whole page shares, and the words and times that depend on it.
import { h } from "./vendor/preact.min.js";
import { useLayoutEffect, useReducer } from "./vendor/hooks.min.js";
import htm from "./vendor/htm.min.js";

export const html = htm.bind(h);
export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/hooks.min.js";

const ROLES = ["knowledge", "observer", "operator", "admin"];
const watchers = new Set();

export const state = {
  lang: localStorage.lang ?? (navigator.language.startsWith("ru") ? "ru" : "en"),
  theme: localStorage.theme ?? (matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark"),
  me: undefined, // null once it is known that nobody is signed in
  messages: null,
  board: null,
  orbit: null,
  practice: null,
  lostAt: null, // when the connection was last alive, while it is lost
  events: {}, // how many times each type of event has been heard of
  skewMs: 0,
  draft: "",
  sending: [],
  error: null,
};

export function set(changes) {
  const keys = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const watcher of watchers) if (keys.some((key) => watcher.keys.includes(key))) watcher.redraw();
}

/** Redraw the component whenever one of these parts of the state changes. */
export function useShared(...keys) {
  const [, redraw] = useReducer((count) => count + 1, 0);
  useLayoutEffect(() => {
    const watcher = { keys, redraw };
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  }, []);
  return state;
}

/** `t("Stop", "Стоп")`, the same with two lists, or `t({en, ru})`. */
export const t = (en, ru) => (typeof en === "object" && !Array.isArray(en) ? en[state.lang] : state.lang === "ru" ? ru : en);

export const machineMark = (machine) =>
  ({ real: t("REAL MACHINE", "РЕАЛЬНАЯ МАШИНА"), twin: t("TWIN", "ДВОЙНИК"), practice: t("PRACTICE", "ТРЕНИРОВКА") })[machine];

export const may = (role) => ROLES.indexOf(state.me?.role) >= ROLES.indexOf(role);

/** By the server's clock, which is the one that expires proposals. */
export const now = () => Date.now() + state.skewMs;
setInterval(() => set({ second: Math.floor(now() / 1000) }), 250);

const formats = new Map();

export function formatTime(at, options, timeZone = state.me.timezone) {
  const key = JSON.stringify([state.lang, timeZone, options]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(t("en-GB", "ru"), { ...options, timeZone }));
  return formats.get(key).format(new Date(at));
}

export const clock = (at, zone) => formatTime(at, { timeStyle: "medium" }, zone);
export const day = (at, zone) => formatTime(at, { day: "numeric", month: "short", year: "numeric" }, zone);
export const moment = (at, zone) => `${day(at, zone)} ${clock(at, zone)}`;

const UNITS_RU = { mm: "мм", mrad: "мрад", µm: "мкм", µrad: "мкрад" };
export const unit = (units) => t(units, UNITS_RU[units] ?? units);

export function figure(value, units = "", digits = 6) {
  const shown = typeof value === "number" ? String(Number(value.toPrecision(digits))) : (value ?? "?");
  return `${shown} ${unit(units)}`.trim();
}
