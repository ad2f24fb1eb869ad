// The dashboard itself in a frame, with ways to take it elsewhere.

import { get, post, send, state } from "../api.js";
import { el, fill } from "../dom.js";
import { _ } from "../i18n.js";
import {
  button,
  dialog,
  form,
  heading,
  noRuns,
  notice,
  toast,
  toastFailure,
  waiting,
  workbookButton,
} from "../parts.js";
import { statusName } from "../words.js";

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
    button(".primary", _("Save the page to send"), askToSave),
  );
  fill(root, top, el("div.card.tall", waiting(_("Drawing the results…"))));
  const { warnings } = await post("results");
  const frame = el("iframe", {
    src: `/results#${query}`,
    title: _("The dashboard"),
    "data-casebook-app": "",
  });
  fill(root, top, notice("open", warnings), frame);
  const takeMark = markTaker(frame);
  const listen = ({ origin, source, data, ports }) => {
    if (origin !== location.origin || source !== frame.contentWindow) return;
    if (data?.type === "casebook-mark") takeMark(data, ports[0]);
    if (data?.type === "casebook-view") keepView(`#results?${data.view}`);
  };
  addEventListener("message", listen, { signal });
}

// The dashboard's view is part of the app's address, so that a reload or another language keeps it.
function keepView(address) {
  if (location.hash !== address) history.replaceState(null, "", address);
}

// Marks are recorded one after another, so that the last on an answer is the last in history. The
// dashboard hears how each fared, and is then drawn again with its new figures.
function markTaker(frame) {
  let [queue, left, isStale] = [Promise.resolve(), 0, false];

  async function take(mark, port) {
    const isRecorded = await record(mark).then(() => true, toastFailure);
    port?.postMessage(isRecorded === true);
    isStale ||= isRecorded === true;
    if (--left || !isStale) return;
    isStale = false;
    await post("results");
    frame.contentWindow?.location.reload();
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

function askToSave() {
  const redact = el("input", { type: "checkbox" });

  async function save() {
    const response = await send("results/file", {
      method: "POST",
      body: JSON.stringify({ redact: redact.checked }),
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
  ];
  const box = dialog(_("Save the page to send"), form(fields, _("Save"), save));
}
