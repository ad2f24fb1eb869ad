// Models, apps and judges to tick, and the dialogs that add one and take its key.

import { post } from "../api.js";
import { el, fill } from "../dom.js";
import { _ } from "../i18n.js";
import { badge, button, dialog, field, form, menu, notice, toast } from "../parts.js";
import { joined } from "../words.js";

const OWN_SERVER = "own";
const providerNames = () => ({
  openai: "OpenAI",
  anthropic: "Anthropic",
  gemini: "Google Gemini",
  deepseek: "DeepSeek",
  azure: "Azure OpenAI",
  dashscope: _("Qwen (China)"),
  dashscope_intl: _("Qwen (international)"),
  moonshot: _("Kimi (international)"),
  moonshot_cn: _("Kimi (China)"),
  volcengine: _("Doubao (China)"),
  volcengine_intl: _("BytePlus (international)"),
  zai: _("Z.ai (international)"),
  zai_cn: _("Zhipu (China)"),
  mistral: "Mistral",
  groq: "Groq",
  xai: "xAI",
  openrouter: "OpenRouter",
  ollama: _("Ollama, on this computer"),
});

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
      target.address && target.kind === "model" && !lacksKey(target) && testButton(target, list, key),
    ),
    target.problem && notice(checked ? "fail" : "open", target.problem),
  );
}

function keySource({ keys }) {
  if (!keys.length || lacksKey({ keys })) return null;
  return keys[0].source === "given" ? _("Key entered") : _("Key from {variable}", keys[0]);
}

const nameOf = (target, list) => ({ name: target.name, as_judge: list.role === "judges" });

function testButton(target, list, key) {
  const test = async () => {
    const { ok, detail } = await post("test", nameOf(target, list));
    toast(ok ? _("{name} works.", target) : detail, ok ? "pass" : "fail");
  };
  return button(".small", _("Test"), test, { "data-key": `test ${key}` });
}

export function askForKey(target, list) {
  const inputs = target.keys.map((need) =>
    el("input", { type: "password", autocomplete: "off", spellcheck: false, required: !need.source }),
  );
  const change = ({ variable, address }, key) =>
    post("key", { ...nameOf(target, list), variable, address, key });
  const outcome = el("div", { role: "alert" });
  const canTest = target.kind === "model";

  async function save() {
    fill(outcome);
    let lasts = list.keysLast;
    for (const [index, input] of inputs.entries()) {
      if (input.value) ({ lasts } = await change(target.keys[index], input.value));
    }
    const trial = canTest ? await post("test", nameOf(target, list)) : { ok: true };
    await list.reload();
    if (!trial.ok) return fill(outcome, notice("fail", trial.detail.replace(/ in \w+_KEY\w*/, "")));
    box.close();
    toast(canTest ? _("{name} works.", target) : _("The key is saved."));
    if (list.keysLast && !lasts)
      toast(_("The key store refused the key, so it lasts until you quit."), "open");
  }

  async function forget() {
    box.close();
    for (const need of target.keys) await change(need, null);
    await list.reload();
    toast(_("The key is forgotten."));
  }

  const fields = target.keys.map((need, index) =>
    field(
      inputs.length > 1 ? need.variable : _("API key"),
      inputs[index],
      _("It is sent only to {address}", need),
    ),
  );
  const keeping = list.keysLast
    ? _("It is kept in this computer's key store, and never in the workbook or its folder.")
    : _("This computer has no key store, so the key lasts only until you quit casebook.");
  const isGiven = target.keys.some((need) => need.source === "given");
  const box = dialog(
    _("The key for {name}", target),
    form(
      [fields, el("p.hint", keeping), outcome],
      canTest ? _("Save and test") : _("Save"),
      save,
      isGiven && button("", _("Forget the key"), forget),
    ),
  );
}

export function askForModel(providers, onAdded) {
  const known = Object.entries(providerNames()).filter(([name]) => providers.includes(name));
  const model = el("input", { required: true, spellcheck: false, autocapitalize: "none" });
  const address = el("input", { type: "url", required: true, placeholder: "https://example.com/v1" });
  const needsKey = el("input", { type: "checkbox", checked: true });
  const endpoint = el("div.stack", { hidden: true });
  const options = [...known, [OWN_SERVER, _("Another server that speaks OpenAI's protocol")]];
  const provider = menu(options, known[0][0], (chosen) => {
    endpoint.hidden = ![OWN_SERVER, "azure"].includes(chosen);
    const keyBox = el("label.tick", needsKey, _("It needs an API key"));
    fill(endpoint, !endpoint.hidden && [field(_("Address"), address), keyBox]);
  });

  async function add() {
    const { name } = await post("models", {
      provider: provider.value === OWN_SERVER ? "openai" : provider.value,
      model: model.value,
      address: endpoint.hidden ? "" : address.value,
      needs_key: needsKey.checked,
    });
    box.close();
    await onAdded(name);
  }

  const fields = [
    field(_("Provider"), provider),
    field(_("Model"), model, _("Its name, exactly as the provider's list of models spells it.")),
    endpoint,
  ];
  const box = dialog(_("Add a model"), form(fields, _("Add"), add));
}
