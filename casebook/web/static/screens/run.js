// Setting up a run, with its cost beside it. Once it starts, progress.js has the screen.

import { get, post, refreshState, state } from "../api.js";
import { el, fill, icon } from "../dom.js";
import { draft, keepDraft } from "../drafts.js";
import { _, ngettext } from "../i18n.js";
import {
  button,
  card,
  failed,
  field,
  heading,
  linkButton,
  menu,
  notice,
  problemsOf,
  waiting,
} from "../parts.js";
import { dollars, runName } from "../words.js";
import { askForKey, askForModel } from "./model_dialogs.js";
import { isHosted, lacksKey, targetList } from "./models.js";
import { showProgress } from "./progress.js";

const PAUSE_MS = 250;

export async function showRun(root, signal) {
  let part = new AbortController();
  const show = () => {
    part.abort();
    part = new AbortController();
    const own = el("div.stack", waiting(_("Loading…")));
    fill(root, own);
    return (state.job ? showProgress : showSetUp)(own, AbortSignal.any([signal, part.signal])).catch(
      (error) => fill(own, heading(_("Run")), failed(_("A run cannot be set up"), error, show)),
    );
  };
  addEventListener("casebook-state", ({ detail: before }) => !state.job !== !before.job && show(), {
    signal,
  });
  await show();
}

function usualPlan(choices) {
  const { usual_models: models, usual_judges: judges, usual_versions: versions, max_cost } = choices;
  return {
    models,
    judges,
    versions: versions.length ? versions : choices.prompt_versions.slice(0, 1),
    max_cost,
  };
}

async function showSetUp(root, signal) {
  let choices = await get("choices");
  const plan = draft("plan") ?? usualPlan(choices);
  const [picks, cost] = [el("div.stack"), el("div.stack", { "aria-live": "polite" })];
  const offered = (role) => (role === "models" ? choices.targets : choices.judges);
  const ticked = (role) => offered(role).filter((target) => plan[role].includes(target.name));
  let [timer, latest] = [0, 0];
  const change = (values) => estimateSoon(Object.assign(plan, values));
  // Made once, so that a redraw keeps what is being typed in it.
  const cap = el("input", {
    type: "number",
    min: 0,
    step: "any",
    value: plan.max_cost,
    oninput: () => change({ max_cost: cap.value === "" ? null : cap.valueAsNumber }),
  });

  function tick(role, name, on) {
    plan[role] = [...plan[role].filter((each) => each !== name), ...(on ? [name] : [])];
    draw();
  }

  async function reload() {
    choices = await get("choices");
    draw();
  }

  const listFor = (role) => ({
    role,
    reload,
    ticked: plan[role],
    keysLast: choices.keys_last,
    tick: (name, on) => tick(role, name, on),
  });

  function targetCard(role, title, lead, addLabel) {
    async function added(name) {
      choices = await get("choices");
      tick(role, name, true);
      const target = offered(role).find((each) => each.name === name);
      if (lacksKey(target)) askForKey(target, listFor(role));
    }
    const add = () => askForModel(choices.providers, added);
    const adder = button("", [icon("plus"), addLabel], add, { "data-key": `add ${role}` });
    return card(title, lead, targetList(offered(role), listFor(role)), el("div.row", adder));
  }

  function versionBox(name) {
    const onchange = (event) => tick("versions", name, event.target.checked);
    const box = {
      type: "checkbox",
      checked: plan.versions.includes(name),
      onchange,
      "data-key": `version ${name}`,
    };
    return el("label.tick.boxed", el("input", box), name);
  }

  function limits() {
    const suites = [["", _("All cases")], ...choices.suites.map((name) => [name, name])];
    cap.placeholder = choices.max_cost ?? _("No limit");
    return el(
      "div.pair",
      choices.suites.length > 0 &&
        field(
          _("Cases"),
          menu(suites, plan.suite ?? "", (suite) => change({ suite: suite || null })),
        ),
      field(_("Spending limit, in US dollars"), cap),
    );
  }

  function draw() {
    for (const role of ["models", "judges"]) plan[role] = ticked(role).map((target) => target.name);
    plan.versions = plan.versions.filter((name) => choices.prompt_versions.includes(name));
    if (!choices.suites.includes(plan.suite)) plan.suite = null;
    const judging = choices.needs_judge
      ? _("A strong model that checks each answer against your rules. Several make a panel.")
      : _("These cases are graded by code, so a judge is optional.");
    const versions = choices.prompt_versions.map(versionBox);
    fill(
      picks,
      targetCard("models", _("Who answers"), _("Each model or app gets a run of its own."), _("Add a model")),
      targetCard("judges", _("Who judges"), judging, _("Add a judge")),
      card(
        _("What is asked"),
        null,
        versions.length > 0 &&
          el("fieldset", el("legend.label", _("Prompt versions")), el("div.row", versions)),
        limits(),
      ),
    );
    estimateSoon();
  }

  // The button is live only beside the cost of exactly what it would start.
  function drawCost(content, ready = false) {
    const start = () => post("run", plan).then(refreshState);
    fill(cost, content, button(".primary.wide", _("Start the run"), start, { disabled: !ready }));
  }

  function estimateSoon() {
    const number = ++latest;
    keepDraft("plan", plan);
    clearTimeout(timer);
    if (!plan.models.length) return drawCost(el("p.hint", _("Choose who answers, and the cost shows here.")));
    if (choices.needs_judge && !plan.judges.length && !plan.suite)
      return drawCost(el("p.hint", _("Now choose a judge, and the cost shows here.")));
    if (typeof plan.max_cost === "number" && plan.max_cost <= 0)
      return drawCost(notice("open", _("Give a spending limit above 0, or leave it empty.")));
    const chosen = [...ticked("models"), ...ticked("judges")];
    const unpriced = chosen.find((target) => isHosted(target) && !target.price);
    const priceHint = unpriced && _("The price of {name} is not known. Press Edit beside it to enter it.", unpriced);
    if (unpriced && (plan.max_cost ?? choices.max_cost))
      return drawCost(notice("open", [_("A spending limit needs every model's price."), priceHint]));
    drawCost(waiting(_("Working out the cost…")));
    timer = setTimeout(async () => {
      const keyless = chosen.find(lacksKey);
      const keyNotice = keyless && notice("open", _("Enter the key for {name} to start.", keyless));
      const drawn = await post("estimate", plan).then(
        (estimate) => [[costTable(estimate), priceHint && el("p.hint", priceHint), keyNotice], !keyless],
        (error) => [notice("fail", problemsOf(error))],
      );
      if (number === latest) drawCost(...drawn);
    }, PAUSE_MS);
  }

  fill(
    root,
    heading(
      _("Run"),
      _("Models get the questions, and never the answer key."),
      linkButton("", _("No API key? Use a chat window"), "#relay"),
    ),
    choices.unfinished.map((run) => unfinishedNotice(run, choices.open_relay, plan)),
    el("div.with-side", picks, el("div.sticky", card(_("Likely cost"), null, cost))),
  );
  draw();
  signal.addEventListener("abort", () => clearTimeout(timer));
  const noticeSave = ({ detail: before }) =>
    before.bank.stamp !== state.bank.stamp && reload().catch(estimateSoon);
  addEventListener("casebook-state", noticeSave, { signal });
}

function unfinishedNotice(run, openRelay, plan) {
  const words = ngettext(
    "{run} has {n} answer left to grade.",
    "{run} has {n} answers left to grade.",
    run.ungraded,
    {
      run: runName(run),
    },
  );
  const resume = () => post("resume", { run: run.run, max_cost: plan.max_cost || null }).then(refreshState);
  const isExternal = run.judges.some((name) => /^external$|\(external\)$/.test(name));
  return notice("open", words, [
    (isExternal || run.run === openRelay) &&
      linkButton("", _("Go on in a chat window"), `#relay?run=${run.run}`),
    run.run !== openRelay && button("", _("Resume"), resume),
  ]);
}

function costTable({ estimates, warnings }) {
  const sum = (key) => estimates.reduce((total, each) => total + (each[key] ?? 0), 0);
  const isUnknown = (key) => estimates.some((each) => each[key] === null);
  const priced = (key) => (isUnknown(key) ? _("Price unknown") : dollars(sum(key)));
  const total = sum("cost_usd") + sum("judge_cost_usd");
  const partial = isUnknown("cost_usd") || isUnknown("judge_cost_usd");
  const known = partial
    ? _("Over {amount}", { amount: dollars(total) })
    : _("About {amount}", { amount: dollars(total) });
  const line = (name, value) => el("div", el("dt", name), el("dd", value));
  return [
    el("p.figure", total ? known : partial ? _("Not known") : _("Free")),
    el(
      "dl.lines",
      line(
        ngettext("{n} run", "{n} runs", estimates.length),
        ngettext("{n} case", "{n} cases", estimates[0].cases),
      ),
      line(ngettext("{n} call to answer", "{n} calls to answer", sum("model_calls")), priced("cost_usd")),
      line(ngettext("{n} call to judge", "{n} calls to judge", sum("judge_calls")), priced("judge_cost_usd")),
    ),
    warnings.length > 0 &&
      el(
        "details",
        el("summary", ngettext("{n} warning", "{n} warnings", warnings.length)),
        notice("open", warnings),
      ),
  ];
}
