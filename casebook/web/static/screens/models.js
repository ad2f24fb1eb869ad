// Models, apps and judges to tick.

import { post } from "../api.js";
import { el } from "../dom.js";
import { _ } from "../i18n.js";
import { badge, button, notice, toast } from "../parts.js";
import { joined } from "../words.js";
import { askForKey, editModel, nameOf } from "./model_dialogs.js";

// Not an app, nor a judge that casebook has built in.
export const isHosted = (target) => target.kind === "model" && Boolean(target.address);
export const lacksKey = (target) => target.keys.some((need) => !need.source);

// `list` has the role (models or judges), the ticked names, and what to call when they or the keys change.
export function targetList(targets, list) {
  return (
    targets.length > 0 &&
    el(
      "ul.targets",
      targets.map((target) => targetRow(target, list)),
    )
  );
}

function targetRow(target, list) {
  const key = `${list.role} ${target.name}`;
  const checked = list.ticked.includes(target.name);
  const builtIn = new Map([
    ["local", _("A small free judge on this computer. English only, and good only for a first look.")],
    ["external", _("Any assistant's chat window. You paste the judge's requests there afterwards.")],
  ]).get(target.name);
  const about = builtIn ?? joined(target.kind === "app" && _("Your app"), target.address, keySource(target));
  const onchange = (event) => list.tick(target.name, event.target.checked);
  const keyLabel = lacksKey(target) ? _("Enter key") : _("Key");
  return el(
    "li",
    el(
      "label",
      el("input", { type: "checkbox", checked, onchange, "data-key": key }),
      el("span", el("strong", target.name), el("span.hint", about)),
    ),
    el(
      "div.row",
      lacksKey(target) && badge("undecided", _("Needs a key")),
      target.keys.length > 0 &&
        button(".small", keyLabel, () => askForKey(target, list), { "data-key": `key ${key}` }),
      isHosted(target) && !lacksKey(target) && testButton(target, list, key),
      (isHosted(target) || target.removable) &&
        button(".small", _("Edit"), () => editModel(target, list), { "data-key": `edit ${key}` }),
    ),
    target.problem && notice(checked ? "fail" : "open", target.problem),
  );
}

function keySource({ keys }) {
  if (!keys.length || lacksKey({ keys })) return null;
  return keys[0].source === "given" ? _("Key entered") : _("Key from {variable}", keys[0]);
}

function testButton(target, list, key) {
  const test = async () => {
    const { ok, detail } = await post("test", nameOf(target, list));
    toast(ok ? _("{name} works.", target) : detail, ok ? "pass" : "fail");
  };
  return button(".small", _("Test"), test, { "data-key": `test ${key}` });
}
