// Choosing a bank: a workbook where it lies, a dropped copy, a link or the starter.

import { get, post, refreshState, send, state } from "../api.js";
import { el, fill, icon } from "../dom.js";
import { _, language, ngettext } from "../i18n.js";
import {
  acceptDrops,
  button,
  card,
  dialog,
  field,
  form,
  notice,
  problemsOf,
  toast,
  waiting,
} from "../parts.js";
import { fileName, linkName } from "../words.js";

async function openBank(way, body) {
  await post(`open/${way}`, body);
  await refreshState();
}

export function showWelcome(root, signal) {
  const zone = el(
    "section.drop",
    el("span.emblem", icon("sheet")),
    el("h2", _("Open your workbook")),
    el("p", _("An Excel or CSV file with a column of questions. Your own tabs are never changed.")),
    button(".primary", _("Choose a workbook"), chooseFile),
    el(
      "p.hint",
      _("Or drop one here, and casebook works on a copy in {folder}.", { folder: state.banks_folder }),
    ),
  );
  acceptDrops(zone, signal, async (file) => {
    await send(`open/upload?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
    await refreshState();
    toast(_("From now on, edit the copy: {path}", { path: state.bank.info.location }), "open");
  });
  const link = el("input", {
    type: "url",
    required: true,
    placeholder: "https://docs.google.com/spreadsheets/d/…",
  });
  const linkForm = form(field(_("The sheet's link"), link), _("Open the link"), () =>
    openBank("link", { location: link.value }),
  );
  linkForm.querySelector(".primary").classList.remove("primary");
  fill(
    root,
    el(
      "div.hero",
      el("h1", _("Find out which AI gets your questions right")),
      el(
        "p",
        _(
          "Keep the questions in a spreadsheet. casebook asks the models, grades them, and shows what changed.",
        ),
      ),
    ),
    zone,
    el(
      "div.pair",
      card(_("Use a Google or Lark sheet"), null, linkForm),
      card(
        _("New here?"),
        null,
        el(
          "p.grow",
          _("The starter is a small bank with example questions and rules, ready to run and to edit."),
        ),
        el(
          "div.row",
          button("", _("Take the starter"), () => openBank("starter", { language })),
        ),
      ),
    ),
    state.recent.length > 0 && card(_("Recent"), null, el("ul.files", state.recent.map(recentItem))),
  );
}

function recentItem(location) {
  const isLink = location.includes("://");
  const name = isLink ? linkName(location) : fileName(location);
  const label = [icon(isLink ? "link" : "sheet"), el("strong", name), el("span.hint", location)];
  return el(
    "li",
    button(".line", label, () => openBank("file", { location })),
  );
}

// The browser's own picker gives a copy and no path, and the workbook must be used where it lies.
async function chooseFile() {
  const [body, failure] = [el("div.stack", waiting(_("Loading…"))), el("div", { role: "alert" })];
  const attempt = (work) => {
    fill(failure);
    return work().catch((error) => fill(failure, notice("fail", problemsOf(error))));
  };
  const choose = (location) => attempt(() => openBank("file", { location }).then(() => box.close()));
  const enter = (path) => attempt(async () => draw(await get("folder", { path })));
  const path = el("input", { "aria-label": _("A folder, or a workbook's whole path"), spellcheck: false });
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = path.value.trim().replace(/^"(.*)"$/, "$1");
    (/\.(xls[xm]?|ods|[ct]sv|jsonl?)$/i.test(typed) ? choose : enter)(typed);
  };

  function draw({ folder, parent, usual, entries, more }) {
    const item = (sign, name, work) => el("li", button(".line", [icon(sign), name], work));
    path.value = folder;
    fill(
      body,
      el(
        "div.row",
        usual.map((each) => button(".small", each.name, () => enter(each.path))),
      ),
      el(
        "ul.files.tall",
        parent && item("up", _("Up one folder"), () => enter(parent)),
        entries.map(({ name, path: at, is_folder }) =>
          is_folder
            ? item("folder", name, () => enter(at))
            : item("sheet", el("strong", name), () => choose(at)),
        ),
        !entries.length && el("li.hint", _("There is no spreadsheet in this folder.")),
        more > 0 && el("li.hint", ngettext("{n} more is not shown.", "{n} more are not shown.", more)),
      ),
    );
    if (!box.contains(document.activeElement)) body.querySelector(".line")?.focus();
  }

  const box = dialog(_("Choose a workbook"), el("form", { onsubmit }, path), failure, body);
  await enter(state.bank?.info.folder);
}
