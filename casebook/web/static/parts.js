// The parts that screens are made of: buttons, fields, notices, dialogs, and waiting, empty and failed states.

import { withAdvice } from "./advice.js";
import { post, Refusal, state } from "./api.js";
import { el, fill, icon } from "./dom.js";
import { _ } from "./i18n.js";
import { statusName } from "./words.js";

const GLYPHS = { pass: "✓", fail: "✕", undecided: "?", ungraded: "–", excluded: "⊘" };
const TOAST_MS = 5000;
const MENU_PAUSE_MS = 500;

export function problemsOf(error) {
  if (error instanceof Refusal) return error.problems;
  reportError(error);
  return [_("The page itself failed: {error}", { error: String(error) })];
}

// Bad news stays until it is closed.
export function toast(words, tone = "pass") {
  const toasts = document.getElementById("toasts");
  const node = el(`div.toast.${tone}`, icon(tone === "pass" ? "check" : "alert"), el("p", withAdvice(words)));
  for (const old of toasts.querySelectorAll(".toast")) {
    if (old.matches(".pass") || old.textContent === node.textContent) old.remove();
  }
  if (tone === "pass") setTimeout(() => node.remove(), TOAST_MS);
  else node.append(iconButton("close", _("Dismiss"), () => node.remove()));
  toasts.append(node);
}

export const toastFailure = (error) => toast(problemsOf(error).join("\n"), "fail");

// While the work goes on, its control shows that, and takes no second press.
export async function whileBusy(control, work, onFailure = toastFailure) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onFailure(error);
  } finally {
    control.ariaBusy = null;
  }
}

export function button(kind, label, work, attributes = {}) {
  const key = typeof label === "string" ? label : null;
  const onclick = () => whileBusy(node, work);
  const node = el(`button.button${kind}`, { type: "button", "data-key": key, onclick, ...attributes }, label);
  return node;
}

export const iconButton = (name, label, work, attributes = {}) =>
  button(".square", icon(name), work, { "aria-label": label, title: label, "data-key": name, ...attributes });

export const linkButton = (kind, label, href) => el(`a.button${kind}`, { href, "data-key": label }, label);

export const field = (label, control, hint) =>
  el("label.field", el("span.label", label), control, hint && el("span.hint", hint));

// `options` are pairs of a value and its name.
export const optionsOf = (options) => options.map(([value, name]) => el("option", { value }, name));

export const menu = (options, value, onchange, attributes = {}) =>
  el(
    "select",
    { value, onchange: (event) => onchange(event.target.value), ...attributes },
    optionsOf(options),
  );

// An arrow key changes a closed menu at each step, and only the choice that it rests on is meant.
export function onceChosen(take) {
  let timer = 0;
  return ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => take(target.value), MENU_PAUSE_MS);
  };
}

// `submit` may throw, and the form then shows why.
export function form(children, label, submit, ...otherButtons) {
  const failure = el("div", { role: "alert" });
  const go = el("button.button.primary", { type: "submit" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    whileBusy(go, submit, (error) => fill(failure, notice("fail", problemsOf(error))));
  };
  return el("form.stack", { onsubmit }, children, failure, el("div.row", go, otherButtons));
}

export const badge = (status, words = statusName(status)) =>
  el(`span.badge.${status}`, el("span", { "aria-hidden": true }, GLYPHS[status]), words);

export function notice(tone, lines, action) {
  const words = [lines].flat().map((line) => el("p", withAdvice(line)));
  const sign = icon(tone === "pass" ? "check" : "alert");
  return words.length > 0 && el(`div.notice.${tone}`, sign, el("div", words), action);
}

export const heading = (title, lead, ...actions) =>
  el("div.heading", el("div", el("h1", title), lead && el("p", lead)), el("div.row", actions));

export const card = (title, lead, ...children) =>
  el("section.card.stack", el("div", el("h2", title), lead && el("p.hint", lead)), children);

export const tile = (name, value, tone = "") => el(`div.${tone}`, el("dt", name), el("dd.figure", value));

export const waiting = (words) => el("p.waiting", { role: "status" }, el("span.spinner"), words);

export const empty = (name, title, words, ...actions) =>
  el(
    "div.card.empty",
    el("span.emblem", icon(name)),
    el("h2", title),
    el("p", words),
    el("div.row", actions),
  );

export function failed(title, error, retry, ...actions) {
  const again = button(".primary", _("Try again"), retry);
  const node = empty("alert", title, problemsOf(error).map(withAdvice).join("\n"), again, actions);
  node.classList.add("fail");
  return node;
}

export const noRuns = (words) =>
  empty("play", _("No runs yet"), words, linkButton(".primary", _("Start a run"), "#run"));

export function dialog(title, ...children) {
  const node = el(
    "dialog",
    { "aria-label": title, onclose: () => node.remove() },
    el("div.stack", el("h2", title), children),
    iconButton("close", _("Close"), () => node.close()),
  );
  document.body.append(node);
  node.showModal();
  return node;
}

export function workbookButton(scores = false) {
  return button("", state.bank.info.is_link ? _("Open the sheet") : _("Open the workbook"), async () => {
    const { link } = await post("workbook", { scores });
    if (link) open(link, "_blank", "noreferrer");
  });
}

// A file may be dropped anywhere on the page while `signal` lasts. `zone` lights up meanwhile.
export function acceptDrops(zone, signal, take) {
  const light = (on) => () => zone.classList.toggle("dropping", on);
  addEventListener("dragover", light(true), { signal });
  addEventListener("dragleave", light(false), { signal });
  const drop = (event) => {
    light(false)();
    const files = event.dataTransfer.files;
    if (files.length > 1) toast(_("Drop one file at a time."), "fail");
    else if (files.length) whileBusy(zone, () => take(files[0]));
  };
  addEventListener("drop", drop, { signal });
}
