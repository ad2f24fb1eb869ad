// The dialogs that add a model, take its key, and price or remove it.

import { post } from "../api.js";
import { el, fill } from "../dom.js";
import { _ } from "../i18n.js";
import { button, dialog, field, form, menu, notice, toast } from "../parts.js";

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

export const nameOf = (target, list) => ({ name: target.name, as_judge: list.role === "judges" });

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

export function editModel(target, list) {
  const [input, output] = ["input", "output"].map((side) =>
    el("input", { type: "number", min: 0, step: "any", required: true, value: target.price?.[side] }),
  );

  async function save() {
    await post("models/price", {
      ...nameOf(target, list),
      input: input.valueAsNumber,
      output: output.valueAsNumber,
    });
    box.close();
    await list.reload();
  }

  function askToRemove() {
    box.close();
    confirmRemoval(target, list);
  }

  const fields = [
    el("p", _("Its price in US dollars per million tokens, as its provider lists it. Write 0 if it is free.")),
    el("div.pair.narrow", field(_("Input price"), input), field(_("Output price"), output)),
  ];
  const remover = target.removable && button("", _("Remove this model"), askToRemove);
  const box = dialog(target.name, form(fields, _("Save"), save, remover));
}

function confirmRemoval(target, list) {
  async function remove() {
    await post("models/remove", { name: target.name });
    box.close();
    await list.reload();
  }

  const words = _("Its settings are taken out of casebook.toml. Its runs and results stay.");
  const box = dialog(_("Remove {name}?", target), form(el("p", words), _("Remove"), remove));
}
