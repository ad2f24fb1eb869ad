// A pasted conversation or a screenshot, and what was wanted, as a new row.

import { post } from "../api.js";
import { columnName } from "../column_names.js";
import { el, fill, icon } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { _ } from "../i18n.js";
import {
  acceptDrops,
  button,
  card,
  field,
  form,
  heading,
  notice,
  problemsOf,
  toast,
  toastFailure,
  waiting,
  workbookButton,
} from "../parts.js";

const PAUSE_MS = 500;
const MOST_MIB = 20;

function dataAddress(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result),
      onerror: () => reject(reader.error),
    });
    reader.readAsDataURL(file);
  });
}

export function showAddCase(root, signal) {
  let picture = draft("picture");
  let [timer, latest] = [0, 0];
  const box = (name, tag, attributes) => {
    const node = el(tag, {
      ...attributes,
      value: draft(name) ?? "",
      dir: "auto",
      oninput: () => changed(name, node),
    });
    return node;
  };
  const text = box("text", "textarea", { rows: 9, placeholder: _("User: …\nAssistant: …"), required: true });
  const wanted = box("wanted", "textarea", {
    rows: 3,
    placeholder: _("It should have said that…"),
    required: true,
  });
  const domain = box("domain", "input");
  const [source, outcome] = [el("div.stack.source"), el("div", { role: "status" })];
  const preview = el("div.stack");
  const request = (dry_run) => ({
    ...(picture ? { picture: picture.split(",")[1] } : { text: text.value }),
    wanted: wanted.value,
    domain: domain.value,
    dry_run,
  });

  function changed(name, node) {
    keepDraft(name, node.value);
    previewSoon();
  }

  function setPicture(address) {
    keepDraft("picture", (picture = address));
    drawSource();
    previewSoon();
  }

  async function takeFile(file) {
    if (file.size > MOST_MIB * 2 ** 20) toast(_("That file is over {size} MiB.", { size: MOST_MIB }), "fail");
    else if (file.type.startsWith("image/")) setPicture(await dataAddress(file));
    else if (!/\.(txt|md|log|jsonl?)$/i.test(file.name)) toast(_("Give a picture or a text file."), "fail");
    else {
      keepDraft("text", (text.value = [text.value, await file.text()].filter(Boolean).join("\n")));
      setPicture(null);
    }
  }

  function drawSource() {
    const onchange = () => takeFile(chooser.files[0]).catch(toastFailure);
    const chooser = el("input", { type: "file", accept: "image/*", hidden: true, onchange });
    const swap = { "data-key": "picture" };
    const shown = picture && [
      el("span.label", _("The screenshot")),
      el("img", { src: picture, alt: _("The screenshot") }),
      el(
        "div.row",
        button(".small", _("Remove the screenshot"), () => setPicture(null), swap),
      ),
    ];
    const choose = button(".small", [icon("picture"), _("Use a screenshot")], () => chooser.click(), swap);
    const hint = el("span.hint", _("You can also paste or drop one."));
    fill(source, shown || [field(_("The conversation"), text), el("div.row", choose, hint, chooser)]);
  }

  function previewSoon() {
    const number = ++latest;
    clearTimeout(timer);
    if (!picture && !text.value.trim())
      return fill(
        preview,
        el("p.hint", _("Paste a conversation, and its row shows here before anything is added.")),
      );
    if (!preview.querySelector("dl")) fill(preview, waiting(_("Reading it…")));
    timer = setTimeout(async () => {
      const drawn = await post("case", request(true)).then(rowPreview, (error) =>
        notice("open", problemsOf(error)),
      );
      if (number === latest) fill(preview, drawn);
    }, PAUSE_MS);
  }

  async function add() {
    fill(outcome);
    const added = await post("case", request(false));
    if (!added.added.length)
      return fill(outcome, notice("open", [_("Nothing was added."), ...remarks(added)]));
    const where = { id: added.added.join(", "), tab: added.tab, row: String(added.first_row) };
    const words =
      added.tab && added.first_row
        ? _("Added {id} to tab {tab}, row {row}.", where)
        : _("Added {id}.", where);
    fill(outcome, notice("pass", [el("strong", words), ...remarks(added)], workbookButton()));
    // A conversation that a screenshot hid was not added, so it stays.
    const used = picture ? { wanted } : { text, wanted };
    for (const [name, node] of Object.entries(used)) keepDraft(name, (node.value = ""));
    setPicture(null);
    outcome.scrollIntoView({ block: "nearest" });
  }

  const fields = [
    source,
    field(_("What did you want instead?"), wanted, _("The judge grades by this. The model never sees it.")),
    field(_("Domain (optional)"), domain),
  ];
  fill(
    root,
    heading(_("Add a case"), _("When an AI gets something wrong, bank it. Every later run asks it again.")),
    outcome,
    el(
      "div.with-side.even",
      el("div.card", form(fields, _("Add to the bank"), add)),
      el("div.sticky", card(_("The new row"), null, preview)),
    ),
  );
  drawSource();
  previewSoon();
  acceptDrops(source, signal, takeFile);
  // Word and Excel put a picture of the text on the clipboard too, and the text is what was meant.
  const paste = ({ clipboardData: data }) =>
    !data.getData("text") && data.files[0] && takeFile(data.files[0]);
  addEventListener("paste", paste, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
}

const remarks = ({ already, warnings }) => [
  ...(already.length ? [_("The bank has this question already, as {id}.", { id: already.join(", ") })] : []),
  ...warnings,
];

function rowPreview(added) {
  const cell = ([column, value]) =>
    value && el("div", el("dt", columnName(column)), el("dd", { dir: "auto" }, value));
  return [
    added.rows.map((row) => el("dl.cells", Object.entries(row).map(cell))),
    notice("open", remarks(added)),
  ];
}
