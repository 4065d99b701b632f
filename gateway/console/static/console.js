// The console's pages are made by the gateway. This fetches them with the owner's
// credential, which it keeps out of cookies, and out of storage beside the app.

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const offline = /** @type {HTMLElement} */ (document.querySelector("#offline"));
const locked = /** @type {HTMLTemplateElement} */ (document.querySelector("#locked"));
const storage = "desktop" in document.body.dataset ? null : sessionStorage;

// A page may open under a key or a click that was meant for something else.
const armingDelay = 500;

let credential = storage?.getItem("credential") ?? "";
let armedAt = Infinity;
// Counts the views asked for, so that a slow reply never replaces a newer one.
let latest = 0;
let answering = false;

const page = () => location.pathname.replace(/^\/admin\/?/, "") || "approvals";

/**
 * @param {string} path
 * @param {URLSearchParams} [form]
 */
function send(path, form, secret = credential) {
  return fetch(`/admin/${path}`, { method: form ? "POST" : "GET", body: form, headers: { "X-Plexus-Console": secret } });
}

function lock() {
  credential = "";
  storage?.removeItem("credential");
  main.replaceChildren(locked.content.cloneNode(true));
  send("knock", new URLSearchParams({ page: page() })).catch(() => {});
}

/**
 * Shows the current page, after submitting a form to it if there is one.
 * @param {{form?: URLSearchParams, refresh?: boolean}} how
 */
async function show({ form, refresh } = {}) {
  const turn = ++latest;
  try {
    const reply = await send(`view/${page()}`, form);
    const html = await reply.text();
    if (turn !== latest) return;
    offline.hidden = true;
    if (reply.status === 401) return lock();
    // A card that still waits has not changed, and keeps what was typed into it.
    if (refresh && main.querySelector("[data-card]") && html.startsWith("<form data-live data-card")) return;
    main.innerHTML = html;
    armedAt = performance.now() + armingDelay;
    if (!refresh) /** @type {HTMLElement} */ (main.querySelector("[aria-invalid]") ?? main).focus();
  } catch {
    offline.hidden = false;
  }
}

async function follow() {
  while (credential) {
    try {
      const reply = await send("view/live");
      if (reply.status === 401) return lock();
      const changes = /** @type {ReadableStream} */ (reply.body).getReader();
      offline.hidden = true;
      while (!(await changes.read()).done) {
        if (!answering && main.querySelector("[data-live]")) await show({ refresh: true });
      }
    } catch {
      offline.hidden = false;
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

main.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (answering || (form.dataset.card && performance.now() < armedAt)) return;
  const fields = [...new FormData(form, event.submitter)].map(([name, value]) => [name, String(value)]);
  answering = true;
  await show({ form: new URLSearchParams(fields) });
  answering = false;
});

document.addEventListener("click", async (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const link = target.closest("a");
  if (link && credential) {
    event.preventDefault();
    history.pushState(null, "", link.href);
    await show();
  } else if (target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(main.querySelector("#copied")?.textContent ?? "");
    target.textContent = "Copied";
  }
});

document.addEventListener("keydown", (event) => {
  if (!(event.metaKey || event.ctrlKey) || event.repeat || event.target instanceof HTMLInputElement) return;
  const button = [...main.querySelectorAll("button")].find((b) => b.dataset.key === event.key);
  if (button) event.preventDefault();
  button?.click();
});

addEventListener("focus", () => (armedAt = performance.now() + armingDelay));
addEventListener("popstate", () => location.hash ? location.reload() : show());

const link = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
if (link) {
  const reply = await send("enter", new URLSearchParams(), link);
  credential = reply.ok ? await reply.text() : credential;
  storage?.setItem("credential", credential);
}
if (credential) {
  await show();
  follow();
} else {
  lock();
}
