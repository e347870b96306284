// Live updates and actions. The server renders everything; this only fetches and sends.

import { morph, scrollToEnds } from "./morph.js";

const POLL_MS = 1000;
const TOAST_MS = 5000;
const UNDO_MS = 30000;
const SAME_SPOT = { pixels: 12, ms: 3000 };
const UNREACHABLE = "turnkeep ui does not answer. If it has stopped, start it and open its new link.";
const RESTARTED = "turnkeep ui was restarted. Open its new link in another tab, and this one carries on.";

const main = document.getElementById("main");
const sendings = new WeakMap();
let refreshing = Promise.resolve();
let toastTimer;
let lastClick;

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (!response || [502, 504].includes(response.status)) throw new Error(UNREACHABLE);
  if (response.status === 401) throw new Error(RESTARTED);
  if (response.status === 413) throw new Error("That is too long. The limit for a text is 64 KiB.");
  if (response.status >= 400) {
    const problem = await response.json().catch(() => null);
    throw new Error(problem ? `${problem.message} ${problem.fix}` : `Error ${response.status}.`);
  }
  return response;
}

// Null if the page is still the one with this tag.
async function fetchPage(address, tag = '""') {
  const response = await ask(address, { headers: { "If-None-Match": tag } });
  return response.status === 200 ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

// One at a time, so that an older rendering never replaces a newer one.
function refresh() {
  refreshing = refreshing.then(async () => {
    if (!main.dataset.tag) return;
    try {
      const newer = await fetchPage(location.href, main.dataset.tag);
      if (newer) {
        morph(main, newer.getElementById("main"));
        document.title = newer.title;
      }
      showLink("");
      fillOpened();
    } catch (error) {
      showLink(`${error.message} What you see may be out of date.`);
    }
  });
  return refreshing;
}

function fillOpened() {
  main.querySelectorAll("details[data-fetch][open]").forEach(async (details) => {
    const [box, address] = [details.lastElementChild, details.dataset.fetch];
    if (box.dataset.from === address) return;
    box.dataset.from = address;
    const content = await fetchPage(address).then(
      (page) => page.getElementById("fetched").childNodes,
      (error) => [error.message],
    );
    if (box.dataset.from !== address) return;
    if (typeof content[0] === "string") delete box.dataset.from;
    box.replaceChildren(...content);
  });
}

function showLink(trouble) {
  const banner = document.getElementById("offline");
  if (banner.textContent === trouble) return;
  banner.textContent = trouble;
  document.getElementById("link").textContent = trouble ? "Not live" : "Live";
  for (const error of trouble ? [] : main.querySelectorAll(".error")) {
    if ([UNREACHABLE, RESTARTED].includes(error.textContent)) error.textContent = "";
  }
}

function toast(message, undo = null) {
  const button = document.getElementById("undo");
  document.getElementById("toast").textContent = message;
  if (!undo && document.activeElement === button) main.focus({ preventScroll: true });
  Object.assign(button, { hidden: !undo, onclick: undo });
  clearTimeout(toastTimer);
  if (message) toastTimer = setTimeout(() => toast(""), undo ? UNDO_MS : TOAST_MS);
}

async function post(address, fields) {
  const response = await ask(address, { method: "POST", body: new URLSearchParams(fields) });
  return (await response.json()).message;
}

function undoOf(form, fields) {
  if (!form.dataset.undo) return null;
  const address = new URL(form.dataset.undo, form.action);
  return async () => {
    toast("");
    toast(await post(address, fields).catch((failure) => failure.message));
    refresh();
  };
}

function isConfirmed(form) {
  if (!form.dataset.ask) return true;
  const dialog = document.getElementById("asking");
  document.getElementById("asking-text").textContent = form.dataset.ask;
  dialog.querySelector(".primary").textContent = form.querySelector("button").textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function send(form) {
  const [error, row, fields] = [form.querySelector(".error"), form.closest("li"), [...new FormData(form)]];
  if (!(await isConfirmed(form))) return;
  // Typed text keeps its key until it succeeds, so to send it again after a lost answer acts once.
  if (!sendings.has(form) || !form.querySelector("[required]")) {
    sendings.set(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  }
  form.setAttribute("aria-busy", "true");
  error.textContent = "";
  try {
    const message = await post(form.action, [...fields, ["once", sendings.get(form)]]);
    if (form.dataset.then) {
      sessionStorage.toast = message;
      return location.assign(form.dataset.then);
    }
    toast(message, undoOf(form, fields));
    sendings.delete(form);
    form.reset();
  } catch (failure) {
    error.textContent = failure.message;
  }
  await refresh();
  form.removeAttribute("aria-busy");
  if (lastClick?.form === form) lastClick.at = performance.now();
  if (form.isConnected) return;
  if (error.textContent) toast(error.textContent);
  if (document.activeElement === document.body) {
    const next = (row?.isConnected && row.querySelector("button")) || document.querySelector("#undo:not([hidden])");
    (next || main).focus({ preventScroll: true });
  }
}

main.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (!event.target.hasAttribute("aria-busy")) send(event.target);
});

// By a second click, Pause may have become Resume, or the next row's Drop may be in that place.
main.addEventListener("click", (event) => {
  const form = event.target.closest("button")?.form;
  if (!form || event.detail === 0) return;
  const click = { form, x: event.clientX, y: event.clientY, at: performance.now() };
  const isReplaced =
    lastClick &&
    !lastClick.form.isConnected &&
    click.at - lastClick.at < SAME_SPOT.ms &&
    Math.hypot(click.x - lastClick.x, click.y - lastClick.y) < SAME_SPOT.pixels;
  if (event.detail > 1 || isReplaced) event.preventDefault();
  else lastClick = click;
});

main.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

main.addEventListener("toggle", (event) => (scrollToEnds(event.target), fillOpened()), true);

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
toast(sessionStorage.toast ?? "");
delete sessionStorage.toast;
scrollToEnds(main);
fillOpened();
setTimeout(poll, POLL_MS);
