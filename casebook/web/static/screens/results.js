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

export async function showResults(root, signal) {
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
  const frame = el("iframe", { src: "/results", title: _("The dashboard") });
  fill(root, top, notice("open", warnings), frame);
  // One after another, so that the last mark on an answer is the last in history.
  let marks = Promise.resolve();
  const take = ({ origin, source, data }) => {
    if (origin === location.origin && source === frame.contentWindow && data?.type === "casebook-mark")
      marks = marks.then(() => record(data)).catch(toastFailure);
  };
  addEventListener("message", take, { signal });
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
