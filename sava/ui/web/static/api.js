// Calling SAVA.
import { set, state, t, useEffect, useShared, useState } from "./state.js";

export async function send(path, { method, body, query = {}, signal } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const raw = body instanceof Blob;
  const response = await fetch(given.length ? `${path}?${new URLSearchParams(given)}` : path, {
    method: method ?? (body ? "POST" : "GET"),
    headers: { "X-Sava": "1", "Content-Type": raw ? body.type || "application/octet-stream" : "application/json" },
    body: raw ? body : body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error(t("SAVA did not answer.", "SAVA не отвечает."));
  });
  if (response.ok) return response;
  if (response.status === 401 && state.me) location.reload(); // leaves nothing of the person on the screen
  const { error, error_ru } = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  throw Object.assign(new Error(t(error, error_ru ?? error)), { status: response.status });
}

/** JSON in and out; a `body` makes it a POST. It throws an error that is worded for a person. */
export async function api(path, options) {
  return JSON.parse((await (await send(path, options)).text()) || "null");
}

/** Call a tool outside the conversation, and return its reply. A refusal or failure throws. */
export async function tool(name, args = {}) {
  const reply = await api("/api/ask", { body: { call: { tool: name, args }, aside: true, lang: state.lang } });
  if (reply.problem) throw new Error(t(reply.problem));
  return reply;
}

/** Show whatever an action throws in the page's banner. Resolves to undefined if it did throw. */
export async function attempt(action) {
  set({ error: null });
  try {
    return await action();
  } catch (error) {
    set({ error: error.message });
  }
}

/** One turn of the conversation. Its messages come back over the live stream, like anyone else's. */
export async function say(text, more = {}) {
  const sending = { text, after: state.messages?.at(-1)?.seq ?? 0 };
  // A quick reply is drawn once, with no flicker of waiting before it.
  const answered = () => state.messages?.some(({ seq, kind }) => seq > sending.after && kind === "reply");
  const slow = setTimeout(() => answered() || set({ sending: [...state.sending, sending] }), 150);
  const reply = await attempt(() => api("/api/ask", { body: { text, lang: state.lang, ...more } }));
  clearTimeout(slow);
  if (state.sending.includes(sending)) set({ sending: state.sending.filter((other) => other !== sending) });
  warnIfSilent(reply);
  return reply;
}

/** Press a button that belongs to this practice, or with none to the machine, wherever typed words go now. */
export function press(words, call, practice) {
  location.hash = "chat";
  return say(words, { call: practice ? { tool: "InPractice", args: { id: practice.id, call } } : { tool: "OutsidePractice", args: { call } } });
}

/** That the controller did not answer is the one outcome that the log can't hold. */
export function warnIfSilent(reply) {
  if (reply?.data.outcome === "unknown" && !reply.problem) set({ error: reply.text });
}

export async function upload(file) {
  if (file.size > 20 * 2 ** 20) throw new Error(t(`${file.name} is larger than 20 MB.`, `Файл ${file.name} больше 20 МБ.`));
  return api("/api/files", { body: file, query: { name: file.name } });
}

/** Load at first and whenever `inputs` change: `{data, error, loading}`. The old data stays meanwhile. */
export function useLoad(load, inputs = []) {
  const [result, setResult] = useState({ loading: true });
  useEffect(() => {
    let wanted = true;
    setResult((old) => ({ data: old.data, loading: true }));
    load().then(
      (data) => wanted && setResult({ data }),
      (error) => wanted && setResult({ error: error.message }),
    );
    return () => (wanted = false);
  }, inputs);
  return result;
}

/** A number that changes when an event of one of these types is appended, or may have been missed. */
export function useEvents(...types) {
  const { events } = useShared("events");
  return [...types, "missed"].reduce((sum, type) => sum + (events[type] ?? 0), 0);
}
