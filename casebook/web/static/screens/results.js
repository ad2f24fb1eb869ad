// The dashboard itself in a frame, with ways to take it elsewhere.

import { get, post, send, state } from "../api.js";
import { el, fill } from "../dom.js";
import { _, ngettext } from "../i18n.js";
import {
  button,
  dialog,
  field,
  form,
  heading,
  noRuns,
  notice,
  toast,
  toastFailure,
  waiting,
  workbookButton,
} from "../parts.js";
import { bankName, statusName } from "../words.js";

const MARK_FIELDS = ["run", "case", "sample", "verdict", "category", "note", "reviewer"];

export async function showResults(root, signal, query) {
  if (!(await get("runs")).runs.length)
    return fill(
      root,
      heading(_("Results")),
      noRuns(_("After a run, you see here which model leads and what changed.")),
    );
  const top = heading(
    _("Results"),
    null,
    workbookButton(true),
    button("", _("Read colleagues' marks"), () => askForMarks(() => showAgain())),
    button(".primary", _("Save the page to send"), askToSave),
  );
  const notes = el("div");
  const frame = el("iframe", { src: `/results#${query}`, title: _("The dashboard"), "data-casebook-app": "" });
  const write = async () => fill(notes, notice("open", (await post("results")).warnings));
  const showAgain = () => write().then(() => frame.contentWindow?.location.reload());
  fill(root, top, el("div.card.tall", waiting(_("Drawing the results…"))));
  await write();
  fill(root, top, notes, frame);
  const takeMark = markTaker(showAgain);
  const listen = ({ origin, source, data, ports }) => {
    if (origin !== location.origin || source !== frame.contentWindow) return;
    if (data?.type === "casebook-mark") takeMark(data, ports[0]);
    if (data?.type === "casebook-view") keepView(`#results?${data.view}`);
    if (data?.type === "casebook-unsaved") state.unsavedMarks = data.count;
  };
  addEventListener("message", listen, { signal });
  signal.addEventListener("abort", () => state.unsavedMarks && toast(unsavedWarning(), "open"));
}

export const unsavedWarning = () =>
  ngettext(
    "{n} mark in Results is not saved yet. Press “Save marks” there before you quit.",
    "{n} marks in Results are not saved yet. Press “Save marks” there before you quit.",
    state.unsavedMarks,
  );

// The dashboard's view is part of the app's address, so that a reload or another language keeps it.
function keepView(address) {
  if (location.hash !== address) history.replaceState(null, "", address);
}

// Marks are recorded one after another, so that the last on an answer is the last in history. The
// dashboard hears how each fared, and is then drawn again with its new figures.
function markTaker(showAgain) {
  let [queue, left, isStale] = [Promise.resolve(), 0, false];

  async function take(mark, port) {
    const isRecorded = await record(mark).then(() => true, toastFailure);
    port?.postMessage(isRecorded === true);
    isStale ||= isRecorded === true;
    if (--left || !isStale) return;
    isStale = false;
    await showAgain();
  }

  return (mark, port) => {
    left++;
    queue = queue.then(() => take(mark, port)).catch(toastFailure);
  };
}

async function record(mark) {
  const { status, warnings } = await post(
    "mark",
    Object.fromEntries(MARK_FIELDS.map((name) => [name, mark[name]])),
  );
  toast(_("Saved. {id} counts as: {status}", { id: mark.case, status: statusName(status) }));
  for (const warning of warnings) toast(warning, "open");
}

function askForMarks(showAgain) {
  const chooser = el("input", { type: "file", accept: ".json,.xlsx,.xlsm", multiple: true });
  const outcome = el("div.stack", { role: "status" });

  async function read() {
    fill(outcome);
    try {
      for (const file of chooser.files.length ? chooser.files : [null]) {
        const path = file ? `results/marks?${new URLSearchParams({ name: file.name })}` : "results/marks";
        const response = await send(path, { method: "POST", body: file });
        outcome.append(...marksRead(file?.name ?? bankName(state.bank.info), await response.json()));
      }
    } finally {
      await showAgain();
    }
  }

  const hint = _("Saved from a page, or a copy of the workbook. With no file, the bank's own score tabs are read.");
  dialog(
    _("Read colleagues' marks"),
    form([field(_("Files that colleagues sent back"), chooser, hint), outcome], _("Read the marks"), read),
  );
}

function marksRead(name, { added, conflicts, problems }) {
  const disputed =
    conflicts.length > 0 &&
    _("Marks conflict on {ids}. The last one counts.", { ids: conflicts.join(", ") });
  return [
    notice("pass", ngettext("{name}: {n} new mark.", "{name}: {n} new marks.", added, { name })),
    notice("open", [...problems, disputed].filter(Boolean)),
  ].filter(Boolean);
}

function askToSave() {
  const [redact, all] = [el("input", { type: "checkbox" }), el("input", { type: "checkbox" })];

  async function save() {
    const response = await send("results/file", {
      method: "POST",
      body: JSON.stringify({ redact: redact.checked, all_runs: all.checked }),
    });
    const href = URL.createObjectURL(await response.blob());
    const { is_link, name } = state.bank.info;
    el("a", { href, download: `${is_link ? "casebook" : name}-results.html` }).click();
    box.close();
    toast(_("The page is in your downloads."));
  }

  const fields = [
    el("p", _("It is one file that opens in any browser, with no need for casebook.")),
    el("label.tick", redact, _("Leave out the questions, answers and rules")),
    el("label.tick", all, _("Keep old runs' answers too, even if it gets too large to mail")),
  ];
  const box = dialog(_("Save the page to send"), form(fields, _("Save"), save));
}
