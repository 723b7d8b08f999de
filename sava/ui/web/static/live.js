// Keeping the shared state current, across lost connections.
import { api, send } from "./api.js";
import { now, set, state } from "./state.js";

const SILENCE_MS = 6000; // the server speaks at least every 2 s
const KEPT = 120; // every frame costs more with each message on the page
let after, aliveAt, wake;

/** The latest message of a thread replaces the others, and keeps the `firstSeq` at which the thread began. */
function merge(messages) {
  const all = [...new Map([...(state.messages ?? []), ...messages].map((one) => [one.seq, one])).values()];
  const latest = new Map();
  for (const one of all.sort((a, b) => a.seq - b.seq)) {
    one.firstSeq ??= (one.thread && latest.get(one.thread)?.firstSeq) || one.seq;
    latest.set(one.thread, one);
  }
  return all.filter((one) => !one.thread || latest.get(one.thread) === one);
}

export async function loadEarlier() {
  const page = await api("/api/conversation", { query: { before: state.messages?.[0]?.seq } });
  after ??= page.seq;
  set({ messages: merge(page.messages), more: page.more });
}

/** A page that stays open for weeks must not grow without end. */
export function forgetOldest() {
  if (state.messages?.length > KEPT) set({ messages: state.messages.slice(-KEPT / 2), more: true });
}

function hear(types) {
  set({ events: { ...state.events, ...Object.fromEntries(types.map((type) => [type, (state.events[type] ?? 0) + 1])) } });
}

function take({ seq, now: time, messages, events, role, ...machine }) {
  if (role && role !== state.me.role) location.reload();
  if (state.lostAt) hear(["missed"]);
  if (events) hear(events);
  after = seq;
  aliveAt = Date.parse(time);
  // A stream's first frame has the role, and all that holds now: a practice may have ended while we were away.
  set({ ...(role && { practice: null }), ...machine, lostAt: null, skewMs: aliveAt - Date.now() });
  if (!messages) return;
  const unseen = document.hidden || state.route !== "chat" ? messages.filter((one) => one.kind === "notice") : [];
  if (unseen.length) set({ unseen: [...(state.unseen ?? []), ...unseen] });
  set({ messages: merge(messages) });
}

// Browsers allow six connections to a server. Tabs out of sight poll, so that Stop never waits for a free one.
async function listen() {
  const stop = new AbortController();
  let watchdog = setTimeout(() => stop.abort(), 2 * SILENCE_MS);
  const polling = document.hidden;
  try {
    const response = await send("/api/live", { query: { after, for_s: polling ? 0 : 3600 }, signal: stop.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let frames = 0;
    for (let rest = "", read; !(read = await reader.read()).done; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stop.abort(), SILENCE_MS);
      const parts = (rest + read.value).split("\n\n");
      rest = parts.pop();
      for (const part of parts) take(JSON.parse(part.slice("data: ".length)));
      frames += parts.length;
      if (document.hidden && !polling) break;
    }
    return frames > 0;
  } finally {
    clearTimeout(watchdog);
    stop.abort();
  }
}

export async function follow() {
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    hear(["missed"]);
    wake?.();
  });
  // Without the database there is no past to show, but the conversation still works.
  await loadEarlier().catch((error) => set({ messages: [], more: true, error: error.message }));
  for (;;) {
    const alive = await listen().catch(() => false);
    if (!alive) set({ lostAt: state.lostAt ?? aliveAt ?? now() });
    const pauseMs = document.hidden ? 3000 : alive ? 100 : 500 + 1000 * Math.random();
    await new Promise((resolve) => setTimeout((wake = resolve), pauseMs));
  }
}
