// The conversation's input: text with channel completion, attachments and the microphone.
import { api, attempt, say, upload } from "./api.js";
import { fileUrl } from "./blocks.js";
import { html, may, set, state, t, useEffect, useLayoutEffect, useRef, useShared, useState } from "./state.js";

const LONGEST_RECORDING_MS = 60_000;
const ICONS = {
  attach: "M20 11l-8.5 8.5a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.7l-8.4 8.4a1.7 1.7 0 0 1-2.4-2.4L14.5 7",
  microphone: "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  send: "M12 19V5M6 11l6-6 6 6",
};

const Icon = ({ name, label, ...rest }) => html`<button type="button" class="quiet icon" title=${label} aria-label=${label} ...${rest}>
  <svg viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>
</button>`;

function Microphone({ onSpeech }) {
  const [recorder, setRecorder] = useState(null);
  const [busy, setBusy] = useState(false);
  const release = (media) => media.stream.getTracks().forEach((track) => track.stop());
  useEffect(() => () => recorder && ((recorder.ondataavailable = null), release(recorder)), [recorder]);

  async function recognise({ data }) {
    setRecorder(null);
    setBusy(true);
    const reply = await attempt(() => api("/api/voice", { body: data, query: { lang: state.lang } }));
    setBusy(false);
    onSpeech(reply?.blocks.findLast((block) => block.media_type?.startsWith("audio/")));
  }

  async function record() {
    if (!navigator.mediaDevices) throw new Error(t("Browsers allow the microphone only over HTTPS.", "Микрофон работает только по HTTPS."));
    onSpeech(null);
    const media = new MediaRecorder(await navigator.mediaDevices.getUserMedia({ audio: true }));
    media.ondataavailable = recognise;
    media.start();
    setTimeout(() => media.stop(), LONGEST_RECORDING_MS);
    setRecorder(media);
  }

  const label = recorder ? t("Finish and send", "Закончить и отправить") : t("Speak", "Сказать голосом");
  const press = () => (recorder ? recorder.stop() : attempt(record));
  return html`<${Icon} name="microphone" label=${label} aria-pressed=${Boolean(recorder)} disabled=${busy} onClick=${press} />`;
}

/** Channel names that go on from the last word, if that looks like the start of one. */
function useCompletions(draft) {
  const word = draft.match(/[!-~]{2,}$/)?.[0] ?? "";
  const prefix = may("observer") && /[A-Z]{2}|[A-Za-z]\w*[-:]./.test(word) ? word : "";
  const [found, setFound] = useState({ names: [] });
  useEffect(() => {
    const load = () => api("/api/channels/complete", { query: { prefix } }).then((names) => setFound({ prefix, names }), () => {});
    const timer = prefix && setTimeout(load, 60);
    return () => clearTimeout(timer);
  }, [prefix]);
  return [prefix, found.prefix === prefix ? found.names.filter(({ name }) => name !== prefix).slice(0, 8) : []];
}

export function Composer({ onSend }) {
  const { draft, focus } = useShared("draft", "focus");
  const [input, picker, unsent] = [useRef(), useRef(), useRef()];
  const [files, setFiles] = useState([]);
  const [speech, setSpeech] = useState(null);
  const [uploading, setUploading] = useState(0);
  const [chosen, setChosen] = useState(-1);
  const [dismissed, setDismissed] = useState(null);
  const [prefix, found] = useCompletions(draft);
  const options = dismissed === draft ? [] : found;
  useLayoutEffect(() => void (matchMedia("(hover: hover)").matches && input.current.focus()), [focus]);
  useLayoutEffect(() => setChosen(-1), [draft]);

  async function attach(list) {
    for (const file of [...list]) {
      setUploading((count) => count + 1);
      const stored = await attempt(() => upload(file));
      if (stored) setFiles((old) => [...old, stored]);
      setUploading((count) => count - 1);
    }
  }

  async function submit() {
    const text = state.draft.trim();
    if ((!text && !files.length) || uploading) return;
    // Sending the same again after a broken connection must not do it twice.
    const same = JSON.stringify([text, files]);
    const key = unsent.current?.same === same ? unsent.current.key : crypto.getRandomValues(new Uint32Array(3)).join("-");
    unsent.current = null;
    set({ draft: "" });
    setFiles([]);
    setSpeech(null);
    onSend();
    if (await say(text, { files, key })) return;
    unsent.current = { same, key };
    set({ draft: state.draft || text });
    setFiles((later) => [...files, ...later]);
  }

  function recall(step) {
    const past = [...new Set((state.messages ?? []).filter((one) => one.text && !one.answer).map((one) => one.text).reverse())];
    const index = past.indexOf(draft);
    if (draft && (index < 0 || draft.includes("\n"))) return false;
    set({ draft: past[Math.min(index + step, past.length - 1)] ?? "" });
    setDismissed(state.draft);
    return true;
  }

  const complete = ({ name }) => set({ draft: `${draft.slice(0, -prefix.length)}${name} `, focus: {} });

  function press(event) {
    const { key, shiftKey, isComposing } = event;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (shiftKey || isComposing) return;
    if (options.length && step) setChosen((Math.max(chosen, step < 0 ? 0 : -1) + step + options.length) % options.length);
    else if (options.length && key === "Escape") setDismissed(draft);
    else if (options.length && (key === "Tab" || (key === "Enter" && chosen >= 0))) complete(options[Math.max(chosen, 0)]);
    else if (key === "Enter") submit();
    else if (!step || !recall(-step)) return;
    event.preventDefault();
  }

  const drop = (event) => (event.preventDefault(), attach(event.dataTransfer.files));
  const label = t("Ask about the machine, or say what to do", "Спросите о машине или дайте команду");
  return html`<div class="composer" onDragOver=${(event) => event.preventDefault()} onDrop=${drop}>
    ${options.length > 0 && html`<ul id="completions" role="listbox" aria-label=${t("Channels", "Каналы")}>
      ${options.map((option, index) => html`<li id="option-${index}" role="option" aria-selected=${index === chosen} onClick=${() => complete(option)}>
        <code>${option.name}</code> <span class="dim">${option.description}</span>
      </li>`)}
    </ul>`}
    ${(files.length > 0 || uploading > 0) && html`<div class="row">
      ${files.map((file) => html`<button class="chip" title=${t("Remove", "Убрать")} onClick=${() => setFiles(files.filter((other) => other !== file))}>
        ${file.name} ✕
      </button>`)}
      ${uploading > 0 && html`<span class="dim">${t("Uploading…", "Загрузка…")}</span>`}
    </div>`}
    ${speech && html`<audio controls autoplay src=${fileUrl(speech)} aria-label=${t("The spoken answer", "Ответ голосом")} />`}
    <div class="field">
      <textarea ref=${input} rows="1" value=${draft} placeholder=${label} aria-label=${label} spellcheck=${false} enterkeyhint="send"
        aria-autocomplete="list" aria-controls="completions" aria-activedescendant=${chosen < 0 ? null : `option-${chosen}`}
        onInput=${(event) => set({ draft: event.target.value })} onKeyDown=${press} onPaste=${(event) => attach(event.clipboardData.files)} />
      <input ref=${picker} type="file" multiple hidden onChange=${({ target }) => (attach(target.files), (target.value = ""))} />
      <${Icon} name="attach" label=${t("Attach files", "Приложить файлы")} onClick=${() => picker.current.click()} />
      <${Microphone} onSpeech=${setSpeech} />
      <${Icon} name="send" class="primary icon" label=${t("Send", "Отправить")} onClick=${submit} />
    </div>
  </div>`;
}
