// Live updates and actions. The server renders everything; this only fetches and sends.

import { morph, scrollToEnds } from "./morph.js";

const POLL_MS = 1000;
const TOAST_MS = 5000;
const UNREACHABLE = "turnkeep ui does not answer. If it has stopped, start it and open its new link.";

const main = document.getElementById("main");
const sendings = new WeakMap();
let refreshing = Promise.resolve();
let toastTimer;

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 413) throw new Error("That is too long. The limit for a text is 64 KiB.");
  if (response.status >= 400) {
    const problem = await response.json().catch(() => null);
    throw new Error(problem ? `${problem.message} ${problem.fix}` : `Error ${response.status}.`);
  }
  return response;
}

// One at a time, so that an older rendering never replaces a newer one.
function refresh() {
  refreshing = refreshing.then(async () => {
    try {
      const response = await ask(location.href, { headers: { "If-None-Match": main.dataset.tag } });
      if (response.status === 200) {
        const newer = new DOMParser().parseFromString(await response.text(), "text/html");
        morph(main, newer.getElementById("main"));
        document.title = newer.title;
      }
      showLink("");
    } catch (error) {
      showLink(`${error.message} What you see may be out of date.`);
    }
  });
  return refreshing;
}

function showLink(trouble) {
  const banner = document.getElementById("offline");
  if (banner.textContent === trouble) return;
  banner.textContent = trouble;
  document.getElementById("link").textContent = trouble ? "Not live" : "Live";
}

function toast(message) {
  const box = document.getElementById("toast");
  box.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), TOAST_MS);
}

async function send(form) {
  const error = form.querySelector(".error");
  // Typed text keeps its key until it succeeds, so to send it again after a lost answer acts once.
  if (!sendings.has(form) || !form.querySelector("[required]")) sendings.set(form, crypto.randomUUID());
  const body = new URLSearchParams([...new FormData(form), ["once", sendings.get(form)]]);
  form.setAttribute("aria-busy", "true");
  error.textContent = "";
  try {
    const response = await ask(form.action, { method: "POST", body });
    toast((await response.json()).message);
    sendings.delete(form);
    form.reset();
  } catch (failure) {
    error.textContent = failure.message;
  }
  const row = form.closest("li");
  await refresh();
  form.removeAttribute("aria-busy");
  if (form.isConnected) return;
  if (error.textContent) toast(error.textContent);
  if (document.activeElement === document.body) {
    ((row?.isConnected && row.querySelector("button")) || main).focus({ preventScroll: true });
  }
}

main.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!event.target.hasAttribute("aria-busy")) send(event.target);
});

// By the second click of a double click, Pause may have become Resume.
main.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

main.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
scrollToEnds(main);
setTimeout(poll, POLL_MS);
