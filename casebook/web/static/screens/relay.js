// A run through a chat window: copy a batch, paste the reply, until the judge's last verdict is in.

import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { _, ngettext } from "../i18n.js";
import { button, card, dialog, field, form, heading, linkButton, menu, notice, tile, toast } from "../parts.js";

const BATCHES = [1, 5, 10, 20];

export async function showRelay(root, _signal, query) {
  const choices = query.has("run") ? null : await get("choices");
  const run = choices ? choices.open_relay : Number(query.get("run"));
  if (run) drawStep(root, await post("relay", { run }));
  else drawSetUp(root, choices);
}

function drawSetUp(root, choices) {
  const plan = draft("relay") ?? { model: "", batch: 10 };
  if (!choices.prompt_versions.includes(plan.prompt_version)) plan.prompt_version = choices.prompt_versions[0];
  if (!choices.suites.includes(plan.suite)) plan.suite = null;
  const change = (values) => keepDraft("relay", Object.assign(plan, values));
  const oninput = (event) => change({ model: event.target.value });
  const named = (names) => names.map((name) => [name, name]);
  const sizes = BATCHES.map((size) => [size, ngettext("{n} question", "{n} questions", size)]);
  const fields = el(
    "div.pair",
    field(
      _("Who answers"),
      el("input", { value: plan.model, required: true, maxlength: 80, oninput }),
      _("The assistant's name. Use the same one next time, to see what flipped."),
    ),
    field(
      _("In each chat"),
      menu(sizes, plan.batch, (size) => change({ batch: Number(size) })),
      _("One is the fairest test. With more, the run says that it was asked in batches."),
    ),
    choices.prompt_versions.length > 0 &&
      field(
        _("Prompt version"),
        menu(named(choices.prompt_versions), plan.prompt_version, (name) => change({ prompt_version: name })),
      ),
    choices.suites.length > 0 &&
      field(
        _("Cases"),
        menu([["", _("All cases")], ...named(choices.suites)], plan.suite ?? "", (suite) =>
          change({ suite: suite || null }),
        ),
      ),
  );
  const start = async () => drawStep(root, await post("relay/start", plan));
  fill(
    root,
    heading(
      _("Use a chat window"),
      _("You paste the questions into any assistant's chat, and then the judge's requests. It needs no API key."),
    ),
    el("section.card", form(fields, _("Get the questions"), start, linkButton("", _("Back"), "#run"))),
  );
}

function drawStep(root, step) {
  const [run] = step.runs;
  history.replaceState(null, "", `#relay?run=${run}`);
  const goOn = async (body) => {
    const next = await post("relay", { run, ...body });
    // A reply that was refused stays, to be mended.
    if (next.taken || body.give_up) keepDraft(`relay ${run}`, "");
    if (next.taken) toast(ngettext("{n} reply was taken.", "{n} replies were taken.", next.taken));
    drawStep(root, next);
    root.parentElement?.focus();
    scrollTo(0, 0);
  };
  if (step.stage === "done") return drawEnd(root, step);
  const isAsking = step.stage === "questions";
  const left = isAsking
    ? ngettext("{n} question is left.", "{n} questions are left.", step.waiting)
    : ngettext("{n} request is left.", "{n} requests are left.", step.waiting);
  fill(
    root,
    heading(
      isAsking ? _("Ask {model}", step) : _("Have the answers judged"),
      left,
      button("", _("Give up on the rest"), () => confirmGivingUp(isAsking, goOn)),
    ),
    notice("open", step.problems),
    el("div.pair.relay-steps", copyCard(step, isAsking), pasteCard(step, isAsking, goOn)),
  );
}

function copyCard(step, isAsking) {
  const text = el("textarea", { value: step.text, readonly: "", rows: 12, "aria-label": _("Text to copy") });
  const copy = () =>
    navigator.clipboard.writeText(step.text).then(
      () => toast(_("Copied.")),
      () => text.select(),
    );
  const count = step.items.length;
  const label = isAsking
    ? ngettext("Copy {n} question", "Copy {n} questions", count)
    : ngettext("Copy {n} request", "Copy {n} requests", count);
  const link = ({ name, data }) =>
    el("a.button.small", { href: `data:application/octet-stream;base64,${data}`, download: name }, name);
  return card(
    _("1. Paste this into a new chat"),
    isAsking
      ? _("It holds no answer key. Turn off the assistant's memory of other chats.")
      : _("It holds the answer key, so never ask questions in that chat. Use a strong model."),
    text,
    step.files.length > 0 &&
      el(
        "div",
        el("span.label", _("Save these files, and attach them too")),
        el("div.row", step.files.map(link)),
      ),
    el("div.row", button(".primary", label, copy)),
  );
}

function pasteCard(step, isAsking, goOn) {
  const name = `relay ${step.runs[0]}`;
  const replies = el("textarea", {
    value: draft(name) ?? "",
    rows: 12,
    required: true,
    "aria-label": _("The chat's reply"),
    oninput: (event) => keepDraft(name, event.target.value),
  });
  const judge = !isAsking && el("input", { value: step.judge_name ?? "", required: true, maxlength: 80 });
  const take = () => goOn({ replies: replies.value, judge_name: judge ? judge.value : null });
  return card(
    _("2. Paste its whole reply here"),
    _("Whatever is missing or unreadable is named, and comes again in the next batch."),
    form([replies, judge && field(_("Which assistant judged"), judge)], _("Take the reply"), take),
  );
}

function confirmGivingUp(isAsking, goOn) {
  const words = isAsking
    ? _("The open questions take no answer after this, and count as neither a pass nor a failure.")
    : _("The score tab is added now. What has no verdict counts as neither a pass nor a failure.");
  const giveUp = () => goOn({ give_up: true }).then(() => open.close());
  const open = dialog(_("Give up on the rest?"), form(el("p", words), _("Give up"), giveUp));
}

function drawEnd(root, step) {
  fill(
    root,
    heading(
      step.ungraded ? _("The run is not finished") : _("The run is finished"),
      step.tab && _("Score tab: {tab}", step),
      linkButton("", _("Results"), "#results"),
      linkButton(".primary", _("Review the answers"), `#review?run=${step.runs[0]}`),
    ),
    el(
      "div.card",
      el(
        "dl.tiles",
        tile(_("Passed"), step.passed, "pass"),
        tile(_("Failed"), step.failed, "fail"),
        step.ungraded > 0 && tile(_("No verdict yet"), step.ungraded),
        step.flips && tile(_("Fail → pass"), step.flips.fixed.length),
        step.flips && tile(_("Pass → fail"), step.flips.broke.length),
      ),
    ),
    notice("open", [...step.problems, ...step.cautions]),
  );
}
