// The address holds the whole view, so that it survives a reload and can be sent. Back closes a trace.

const wholeNumber = (value) => (/^\d{1,6}$/.test(value) ? Number(value) : undefined);
const oneOf = (choices) => (value) => choices.find((choice) => choice === value);
const anyText = (value) => value;
// How to read each part of the view. Undefined leaves it at its default.
const READERS = {
  lang: oneOf(["en", "zh"]),
  theme: oneOf(["light", "dark"]),
  search: anyText,
  show: oneOf(showChoices().map(([name]) => name)),
  category: oneOf([...CATEGORIES, "none"]),
  domain: oneOf(figures.cases.map((each) => each.domain)),
  order: oneOf(["bank"]),
  page: wholeNumber,
  flips: oneOf(["broke", "fixed"]),
  shown: wholeNumber,
};
let goingBack = false;

function address(withTrace) {
  const parts = { run: state.run.number };
  if (state.against) parts.against = state.against.number;
  for (const name of Object.keys(READERS)) if (state[name] !== DEFAULT_VIEW[name]) parts[name] = state[name];
  if (withTrace) {
    parts.case = figures.cases[opened.place].id;
    if (opened.run !== state.run) parts.in = opened.run.number;
    if (opened.run.cells[opened.place].samples.length > 1) parts.sample = opened.sample + 1;
  }
  return `#${new URLSearchParams(parts)}`;
}

// An open trace is one step of the browser's history, however many cases are read in it.
function rememberView() {
  if (goingBack) return;
  const [open, stepped] = [byId("trace").open, Boolean(history.state?.trace)];
  if (stepped && !open) {
    goingBack = true;
    return history.back();
  }
  history.replaceState(history.state, "", address(stepped));
  if (inApp) parent.postMessage({ type: "casebook-view", view: address(false).slice(1) }, location.origin);
  if (open && !stepped) history.pushState({ trace: true }, "", address(true));
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  Object.assign(state, DEFAULT_VIEW, { missing: [] });
  for (const [name, read] of Object.entries(READERS))
    if (wanted.has(name)) state[name] = read(wanted.get(name)) ?? state[name];
  const named = (name) => {
    const run = runNumbered(wholeNumber(wanted.get(name)));
    if (wanted.has(name) && !run)
      state.missing.push(() => _("This page has no run {run}.", { run: wanted.get(name) }));
    return run;
  };
  state.run = named("run") ?? runNumbered(figures.opening_run);
  if (state.missing.length) state.missing.push(() => _("It shows run {run} instead.", { run: state.run.number }));
  const against = named("against");
  state.against = rivals().includes(against) ? against : null;
  if (against && !state.against)
    state.missing.push(() =>
      _("Run {run} cannot be compared with this one: choose another run of the same mode.", {
        run: against.number,
      }),
    );
  const run = named("in") ?? state.run;
  const place = figures.cases.findIndex((each) => each.id === wanted.get("case"));
  const isRunLost = ["run", "in"].some(
    (name) => wanted.has(name) && !runNumbered(wholeNumber(wanted.get(name))),
  );
  const cell = !isRunLost && run.cells[place];
  if (wanted.has("case") && !cell && !isRunLost)
    state.missing.push(() =>
      _("Run {run} has no case {case}.", { run: run.number, case: wanted.get("case") }),
    );
  if (!cell) byId("trace").close();
  draw();
  const sample = wholeNumber(wanted.get("sample")) - 1;
  if (cell) openTrace(run, place, cell.samples[sample] ? sample : undefined);
}

function drawMissing() {
  byId("missing").hidden = !state.missing.length;
  fill(byId("missing"), sentences(state.missing.map((words) => words())));
}

function afterNavigating() {
  if (!goingBack) return followAddress();
  goingBack = false;
  rememberView();
}
