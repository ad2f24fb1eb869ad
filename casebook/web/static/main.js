// The frame round the screens: navigation, the language, and keeping up with the server.

import { get, isRunning, post, refreshState, state } from "./api.js";
import { el, fill, icon } from "./dom.js";
import { loadDrafts } from "./drafts.js";
import { _, language, useCatalog } from "./i18n.js";
import { button, dialog, empty, failed, form, heading, linkButton, menu, notice, waiting } from "./parts.js";
import { showAddCase } from "./screens/add_case.js";
import { showRelay } from "./screens/relay.js";
import { showResults, unsavedWarning } from "./screens/results.js";
import { showReview } from "./screens/review.js";
import { showRun } from "./screens/run.js";
import { showStart } from "./screens/start.js";
import { showWelcome } from "./screens/welcome.js";
import { bankName } from "./words.js";

const POLL_MS = { running: 500, idle: 1500 };
const LANGUAGES = [
  ["en", "English"],
  ["zh", "中文"],
];
const main = document.getElementById("screen");
const brand = el("p.brand", el("img", { src: "/static/icon.svg", alt: "" }), "casebook");

// A screen is given its element, a signal that ends when it is left, and the address's query.
const screens = () => [
  { name: "start", icon: "sheet", title: _("Start"), show: showStart },
  { name: "run", icon: "play", title: _("Run"), show: showRun },
  { name: "review", icon: "review", title: _("Review"), show: showReview },
  { name: "add", icon: "plus", title: _("Add a case"), show: showAddCase },
  { name: "results", icon: "chart", title: _("Results"), show: showResults },
  { name: "relay", under: "run", title: _("Use a chat window"), show: showRelay },
];

let visit = new AbortController();
let isGone = false;

function place() {
  const [name, query] = location.hash.slice(1).split("?");
  const screen = screens().find((each) => each.name === name) ?? screens()[0];
  return { screen, isWelcome: name === "open" || !state.bank, query: new URLSearchParams(query) };
}

function drawSide() {
  const { screen } = place();
  const current = screen.under ?? screen.name;
  const listed = screens().filter((each) => !each.under);
  const links = listed.map(({ name, title, icon: sign }) =>
    el(
      "a",
      { href: `#${name}`, "data-key": name, "aria-current": name === current ? "page" : null },
      icon(sign),
      el("span", title),
      name === "run" && isRunning() && el("span.spinner", { role: "img", "aria-label": _("Running") }),
    ),
  );
  const changeLanguage = (chosen) => post("preferences", { language: chosen }).then(refreshState, showGone);
  fill(
    document.getElementById("side"),
    brand,
    !isGone && [
      state.bank && [
        el("a.current", { href: "#open" }, el("strong", bankName(state.bank.info)), el("span", _("Change"))),
        el("nav", { "aria-label": _("Screens") }, links),
      ],
      el(
        "div.tools",
        menu(LANGUAGES, language, changeLanguage, { "aria-label": _("Language"), "data-key": "language" }),
        button(".quiet", [icon("power"), _("Quit")], confirmQuit),
      ),
    ],
  );
}

async function drawScreen() {
  visit.abort();
  visit = new AbortController();
  if (isGone) return;
  const { signal } = visit;
  const { screen, isWelcome, query } = place();
  const root = el(`div.screen.${isWelcome ? "welcome" : screen.name}`, waiting(_("Loading…")));
  document.title = `${screen.title} · casebook`;
  drawSide();
  fill(main, root);
  try {
    await (isWelcome ? showWelcome : screen.show)(root, signal, query);
  } catch (error) {
    const other = linkButton("", _("Choose another bank"), "#open");
    fill(root, heading(screen.title), failed(_("This could not be shown"), error, drawScreen, other));
  }
}

function confirmQuit() {
  const words = isRunning()
    ? _("The run will stop. What is graded is kept, and you can resume it next time.")
    : _("Your runs and marks are saved.");
  const unsaved = state.unsavedMarks > 0 && notice("open", unsavedWarning());
  const quit = async () => {
    await post("quit");
    showGone();
  };
  dialog(_("Quit casebook?"), form([(isRunning() || !unsaved) && el("p", words), unsaved], _("Quit"), quit));
}

function showGone() {
  isGone = true;
  visit.abort();
  for (const open of document.querySelectorAll("dialog")) open.close();
  drawSide();
  const words = _("Your runs and marks are saved. To go on, start casebook again.");
  fill(
    main,
    el("div.screen", heading(_("casebook has stopped")), empty("power", _("You can close this page"), words)),
  );
}

async function follow({ detail: before }) {
  const otherLanguage = state.language !== before.language;
  const otherBank = state.bank?.id !== before.bank?.id;
  if (otherLanguage || otherBank || isGone) {
    isGone = false;
    visit.abort();
    if (otherLanguage) useCatalog(await get("catalog"));
    if (otherBank) state.unsavedMarks = 0;
    if (otherBank) await loadDrafts(state.bank);
    if (otherBank && before.language) history.replaceState(null, "", "#start");
    drawScreen();
  } else if (state.job?.phase !== before.job?.phase) drawSide();
}

async function poll() {
  await refreshState().catch((error) => error.isGone && !isGone && showGone());
  if (!isGone) setTimeout(poll, isRunning() ? POLL_MS.running : POLL_MS.idle);
}

// The token has earned its cookie, and has no business in the address bar.
history.replaceState(null, "", `/${location.hash}`);
addEventListener("casebook-state", follow);
addEventListener("hashchange", () => {
  document.querySelector(".toast.pass")?.remove();
  for (const open of document.querySelectorAll("dialog")) open.close();
  drawScreen();
  main.focus();
  scrollTo(0, 0);
});
// Left to itself, the browser would leave the page to show a dropped file.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
// A request that failed may have been a passing thing, such as the machine waking.
addEventListener("focus", () => isGone && poll());
poll();
