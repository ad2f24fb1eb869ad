// The open bank: its problems by cell, and each column's role. It is read again whenever it is saved.

import { withAdvice } from "../advice.js";
import { get, post, refreshState, state } from "../api.js";
import { columnName, roles } from "../column_names.js";
import { el, fill } from "../dom.js";
import { _, ngettext } from "../i18n.js";
import {
  button,
  card,
  failed,
  heading,
  linkButton,
  notice,
  onceChosen,
  optionsOf,
  toast,
  toastFailure,
  waiting,
  workbookButton,
} from "../parts.js";
import { bankName, joined } from "../words.js";

const FIRST_PROBLEMS = 6;

export async function showStart(root, signal) {
  const { info } = state.bank;
  const body = el("div.stack", waiting(_("Reading the bank…")));
  let [stamp, latest] = [null, 0];

  async function read() {
    const number = ++latest;
    stamp = state.bank.stamp;
    const drawn = await get("bank").then(
      (bank) => [verdict(bank), problems(bank), columns(bank, change)],
      (error) =>
        failed(_("The bank cannot be read"), error, read, linkButton("", _("Choose another bank"), "#open")),
    );
    if (number === latest) fill(body, drawn);
  }

  async function change(column, use) {
    stamp = null;
    await post("column", { name: column.name, column: use }).then(
      () => toast(_("“{header}” is now: {use}", { header: column.header, use: columnName(use) })),
      toastFailure,
    );
    await refreshState();
    await read();
  }

  async function noticeSave() {
    if (stamp === null || stamp === state.bank.stamp) return;
    await read();
    if (!signal.aborted && !body.querySelector(".empty"))
      toast(_("The bank was saved, and has been read again."));
  }

  const again = info.is_link && button("", _("Read it again"), read);
  fill(root, heading(bankName(info), info.location, again, workbookButton()), body);
  addEventListener("casebook-state", noticeSave, { signal });
  // Google does not say when a sheet changes, so it is read on each return to this page.
  if (info.is_link) addEventListener("focus", read, { signal });
  await read();
}

function verdict({ cases, disabled, drafts, runs, errors, columns }) {
  const doubts = columns.filter((column) => column.doubt).length;
  const counts = joined(
    disabled && ngettext("{n} case switched off", "{n} cases switched off", disabled),
    drafts && ngettext("{n} draft with no rules yet", "{n} drafts with no rules yet", drafts),
    doubts && ngettext("{n} column needs your choice below", "{n} columns need your choice below", doubts),
    runs ? ngettext("{n} run so far", "{n} runs so far", runs) : _("Not run yet"),
  );
  const [tone, title, words] = errors.length
    ? [
        "fail",
        ngettext("{n} problem to mend before a run", "{n} problems to mend before a run", errors.length),
        _("Mend the workbook and save it. This page follows by itself."),
      ]
    : [
        doubts ? "open" : "pass",
        ngettext("{n} case is ready to run", "{n} cases are ready to run", cases),
        counts,
      ];
  const next = !errors.length && linkButton(".primary", _("Choose models"), "#run");
  return el("div.verdict", notice(tone, [el("strong", title), words], next));
}

function problems({ errors, warnings }) {
  const item = (tone, name) => (problem) => {
    const spot = problem.cell ?? (problem.row && _("Row {number}", { number: problem.row }));
    return el(
      "li",
      el(`span.badge.${tone}`, name),
      el("p", spot && el("strong.spot", joined(problem.tab, spot)), withAdvice(problem.text)),
    );
  };
  const items = [...errors.map(item("fail", _("Error"))), ...warnings.map(item("open", _("Warning")))];
  const rest = items.slice(FIRST_PROBLEMS);
  const more = ngettext("Show {n} more", "Show {n} more", rest.length);
  return (
    items.length > 0 &&
    card(
      _("Problems"),
      _("An error stops a run. A warning does not."),
      el("ul.problems", items.slice(0, FIRST_PROBLEMS)),
      rest.length > 0 && el("details", el("summary", more), el("ul.problems", rest)),
    )
  );
}

function columns(bank, change) {
  const tabs = [...new Set(bank.columns.map((column) => column.tab))];
  const rowsOf = (tab) =>
    bank.columns.filter((each) => each.tab === tab).map((each) => columnRow(each, change));
  return (
    tabs.length > 0 &&
    card(
      _("How the columns are read"),
      _("A model sees only what is sent to it, and never the answer key."),
      tabs.map((tab) => [
        tabs.length > 1 && el("h3", _("Tab {name}", { name: tab })),
        el("ul.columns", rowsOf(tab)),
      ]),
    )
  );
}

function columnRow(column, change) {
  const groups = Object.values(roles()).map((role) =>
    el("optgroup", { label: role.name }, optionsOf(Object.entries(role.columns))),
  );
  const use = column.column === "metadata" && column.role === "sent" ? "variable" : column.column;
  const choice = (each) => button(".small", columnName(each), () => change(column, each));
  return el(
    "li",
    el("div", el("strong", column.header), el(`span.badge.role-${column.role}`, roles()[column.role].name)),
    el(
      "div.samples",
      column.samples.map((sample) => el("p", { dir: "auto" }, sample)),
    ),
    el(
      "select",
      {
        value: use,
        "aria-label": _("Use “{header}” as", { header: column.header }),
        "data-key": `${column.tab} ${column.name}`,
        onchange: onceChosen((chosen) => change(column, chosen)),
      },
      groups,
    ),
    column.doubt && notice("open", column.doubt, el("div.row", column.choices.map(choice))),
  );
}
