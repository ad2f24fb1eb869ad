// The queue of answers that deserve a look, one at a time, by keyboard or touch.

import { get, post, state } from "../api.js";
import { el, fill } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { _, ngettext } from "../i18n.js";
import {
  badge,
  button,
  empty,
  failed,
  heading,
  iconButton,
  linkButton,
  menu,
  noRuns,
  onceChosen,
  optionsOf,
  toast,
  toastFailure,
  waiting,
} from "../parts.js";
import { categoryName, joined, runName, statusName } from "../words.js";
import { conversation, grading } from "./answer.js";

const NEIGHBOURS = 50;

export async function showReview(root, signal, query) {
  const { runs } = await get("runs");
  if (!runs.length)
    return fill(
      root,
      heading(_("Review")),
      noRuns(_("After a run, the answers that deserve a look queue up here.")),
    );
  const { run } = runs.find((each) => String(each.run) === query.get("run")) ?? runs.at(-1);
  if (query.has("run") && query.get("run") !== String(run))
    toast(_("This bank has no run {run}, so the latest is shown.", { run: query.get("run") }), "open");
  const showsAll = query.has("all");
  const { entries: everything, started_with: others } = await get("queue", { run });
  const entries = everything.filter((entry) => showsAll || entry.deserves_look);
  const address = (number, all) => `#review?run=${number}${all ? "&all" : ""}`;
  const [top, list, pane] = [el("div"), el("ol.queue"), el("div.pane", { tabindex: -1, "data-key": "pane" })];
  let [at, latest, isSaving] = [-1, 0, false];

  const choosers = [
    el(
      "select",
      {
        value: run,
        "aria-label": _("Which run"),
        onchange: onceChosen((number) => signal.aborted || (location.hash = address(number, showsAll))),
      },
      optionsOf(runs.toReversed().map((each) => [each.run, runName(each)])),
    ),
    linkButton("", showsAll ? _("Only what deserves a look") : _("All answers"), address(run, !showsAll)),
  ];

  function drawQueue() {
    const left = entries.filter((entry) => !entry.marked).length;
    const lead = left
      ? ngettext("{n} answer to look at", "{n} answers to look at", left)
      : _("Nothing is waiting.");
    fill(top, heading(_("Review"), lead, choosers));
    const from = Math.max(0, at - NEIGHBOURS);
    fill(
      list,
      entries.slice(from, from + 2 * NEIGHBOURS).map((entry, index) => queueItem(entry, from + index)),
    );
    const current = list.querySelector("[aria-current]");
    if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }

  function queueItem(entry, index) {
    const label = [
      el(
        "span.row",
        badge(entry.status),
        el("span.hint.clip", joined(entry.marked && _("Marked"), entry.id)),
      ),
      el("span.clip", entry.question),
    ];
    const attributes = {
      "aria-current": index === at ? "true" : null,
      tabindex: index === Math.max(at, 0) ? 0 : -1,
    };
    return el(
      "li",
      button(".entry", label, () => go(index), { ...attributes, "data-key": `entry ${index}` }),
    );
  }

  async function go(index) {
    const number = ++latest;
    const entry = entries[(at = index)];
    const hadFocus = pane.contains(document.activeElement);
    drawQueue();
    fill(pane, el("div.card.tall", waiting(_("Loading…"))));
    if (hadFocus) pane.focus({ preventScroll: true });
    if (pane.getBoundingClientRect().top < 0) pane.scrollIntoView();
    const loading = entry
      ? get("answer", { run, case: entry.id, sample: entry.sample }).then((detail) => answerCard(entry, detail))
      : firstWaiting(others).then((next) => (next ? onward(next) : done()));
    const drawn = await loading.catch((error) => failed(_("This answer cannot be shown"), error, () => go(index)));
    if (number === latest) fill(pane, drawn);
  }

  function onward(next) {
    const words = ngettext("{run} has {n} answer to look at.", "{run} has {n} answers to look at.", next.left, {
      run: runName(next),
    });
    const link = linkButton(".primary", _("Review the next run"), address(next.run, false));
    return empty("check", _("Nothing more in this run"), words, link);
  }

  function done() {
    const ungraded = everything.filter((entry) => entry.status === "ungraded").length;
    const words = ungraded
      ? ngettext(
          "{n} answer is still ungraded. Resume the run.",
          "{n} answers are still ungraded. Resume the run.",
          ungraded,
        )
      : entries.length
        ? _("Your marks are saved, and count in the results.")
        : _("Nothing failed, and the judges had no doubts.");
    const next = ungraded
      ? linkButton(".primary", _("Go to Run"), "#run")
      : linkButton(".primary", _("See the results"), "#results");
    return empty("check", entries.length ? _("All reviewed") : _("Nothing deserves a look"), words, next);
  }

  function nextUnmarked() {
    const later = entries.findIndex((entry, index) => index > at && !entry.marked);
    return later >= 0 ? later : entries.findIndex((entry) => !entry.marked);
  }

  async function record(entry, mark) {
    if (isSaving) return;
    isSaving = true;
    const { status, warnings } = await post("mark", {
      run,
      case: entry.id,
      sample: entry.sample,
      ...mark,
    }).finally(() => (isSaving = false));
    Object.assign(entry, { status, marked: entry.marked || Boolean(mark.verdict) });
    keepDraft(draftName(run, entry), null);
    toast(_("Saved. {id} counts as: {status}", { id: entry.id, status: statusName(status) }));
    for (const warning of warnings) toast(warning, "open");
    if (entries[at] === entry) await go(mark.verdict ? nextUnmarked() : at);
    else drawQueue();
  }

  function answerCard(entry, detail) {
    const step = (name, label, by, keys) =>
      iconButton(name, label, () => go(at + by), { disabled: !entries[at + by], "aria-keyshortcuts": keys });
    const hasSamples = everything.some((each) => each.sample > 1);
    return el(
      "article.card.answer-card",
      el(
        "div.answer-top",
        el(
          "div.row",
          el("h2", joined(entry.id, hasSamples && _("Sample {number}", { number: entry.sample }))),
          badge(detail.result.status),
          detail.result.category && el("span.badge.ungraded", categoryName(detail.result.category)),
          entry.reasons.map((reason) => el("span.badge.open", reason)),
        ),
        el(
          "div.row.steps",
          el("span.hint", _("{done} of {total}", { done: at + 1, total: entries.length })),
          step("left", _("Previous answer"), -1, "K ArrowLeft"),
          step("right", _("Next answer"), 1, "J ArrowRight"),
        ),
      ),
      el("div.answer-body", el("div.stack", conversation(detail)), el("div.stack", grading(detail))),
      markBar(draftName(run, entry), detail.result, (mark) => record(entry, mark)),
    );
  }

  addEventListener("keydown", (event) => pressShortcut(pane, event), { signal });
  fill(root, top, el("div.with-queue", entries.length > 0 && list, pane));
  await go(nextUnmarked());
}

// The first of these runs whose queue is not done.
async function firstWaiting(numbers) {
  for (const run of numbers) {
    const queue = await get("queue", { run });
    const left = queue.entries.filter((entry) => entry.deserves_look && !entry.marked).length;
    if (left) return { ...queue, left };
  }
}

const draftName = (run, entry) => `mark ${run} ${entry.sample} ${entry.id}`.slice(0, 400);

// Each control names its own keys, so the page and a screen reader cannot disagree.
function pressShortcut(pane, event) {
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping && event.key === "Escape") return pane.focus({ preventScroll: true });
  const isHeld = event.repeat && !event.key.startsWith("Arrow");
  if (
    isTyping ||
    isHeld ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    document.querySelector("dialog")
  )
    return;
  const control = pane.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}" i]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("button")) control.click();
  else control.focus();
}

function markBar(name, result, record) {
  const typed = draft(name) ?? { note: "", category: "" };
  const change = (values) => {
    keepDraft(name, Object.assign(typed, values));
    saveAlone.hidden = !typed.note && !typed.category;
  };
  const causes = [
    ["", _("Cause (optional)")],
    ...state.bank.info.categories.map((each) => [each, categoryName(each)]),
  ];
  const text = (label, attributes) => el("input", { placeholder: label, "aria-label": label, ...attributes });
  const reviewer = text(_("Your name"), {
    value: state.reviewer,
    maxlength: 200,
    onchange: () => post("preferences", { reviewer: (state.reviewer = reviewer.value) }).catch(toastFailure),
  });
  const save = (verdict) => () => record({ verdict, ...typed, reviewer: reviewer.value });
  const verdict = (kind, value, label, key, disabled) =>
    button(kind, [label, el("kbd", { "aria-hidden": true }, key)], save(value), {
      disabled,
      "aria-keyshortcuts": key,
    });
  const saveAlone = button("", _("Save with no verdict"), save(null), {
    hidden: !typed.note && !typed.category,
  });
  const isGraded = ["pass", "fail"].includes(result.graded_status);
  const agreement = result.graded_status === "pass" ? _("Agree: it passes") : _("Agree: it fails");
  return [
    el(
      "div.mark-fields",
      text(_("Note (optional)"), {
        value: typed.note,
        "aria-keyshortcuts": "N",
        oninput: (event) => change({ note: event.target.value }),
      }),
      menu(causes, typed.category, (category) => change({ category }), {
        "aria-label": _("Cause of failure"),
      }),
      reviewer,
    ),
    el(
      "div.verdicts",
      { role: "group", "aria-label": _("Your verdict") },
      isGraded && verdict(".primary", "Agree", agreement, "A"),
      verdict("", "Pass", _("Pass"), "P", result.answer === null),
      verdict("", "Fail", _("Fail"), "F", result.answer === null),
      verdict("", "Bad case", _("Bad case"), "B"),
      saveAlone,
    ),
  ];
}
