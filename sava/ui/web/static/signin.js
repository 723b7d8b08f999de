// The form for a one-time code.
import { api } from "./api.js";
import { html, set, t, useShared } from "./state.js";

export async function signIn(code) {
  try {
    await api("/api/sign-in", { body: { code } });
    return true;
  } catch (error) {
    const worded = {
      401: t("The code is wrong, used or expired.", "Код неверен, уже использован или истёк."),
      429: t("Too many wrong codes. Wait a minute.", "Слишком много неверных кодов. Подождите минуту."),
    };
    set({ error: worded[error.status] ?? error.message });
  }
}

export function SignIn({ children }) {
  const { error } = useShared("error");
  const submit = async (event) => {
    event.preventDefault();
    if (await signIn(event.target.code.value)) location.reload();
  };
  return html`<form class="signin card stack" onSubmit=${submit}>
    <div class="row"><h1 class="brand"><img src="/static/icon.svg" alt="" />SAVA</h1>${children}</div>
    <label for="code">${t("One-time code", "Одноразовый код")}</label>
    <input id="code" name="code" required autofocus autocomplete="one-time-code" spellcheck=${false} placeholder="XXXXX-XXXXX" />
    ${error && html`<p class="note bad" role="alert">${error}</p>`}
    <button class="primary">${t("Sign in", "Войти")}</button>
    <p class="dim">
      ${t("Ask SAVA's Telegram bot for a code, or an administrator, who runs ", "Код выдаёт бот SAVA в Telegram или администратор командой ")}
      <code>sava people code ${t("NAME", "ИМЯ")}</code>.
    </p>
  </form>`;
}
