// A run as it goes, and how it ended.

import { get, isRunning, post, refreshState, state } from "../api.js";
import { el, fill } from "../dom.js";
import { draft } from "../drafts.js";
import { _, ngettext } from "../i18n.js";
import { badge, button, card, heading, linkButton, notice, tile, waiting } from "../parts.js";
import { dollars, joined, runName } from "../words.js";

const SHORTEST_PAUSE_MS = 800;

const wordings = () => ({
  running: [
    _("Running"),
    _("You can close this page. The run goes on, and each answer is saved as it comes."),
  ],
  stopping: [_("Stopping…"), _("Everything that is graded so far is kept.")],
  stopped: [_("Stopped"), _("Resume whenever you like. Nothing is paid for twice.")],
  incomplete: [_("The run is not finished"), _("What is ungraded counts as neither a pass nor a failure.")],
  waiting: [_("The answers wait for a judge"), _("Next, paste the judge's requests into a chat window.")],
  failed: [_("The run could not go ahead"), _("Mend what is named below, and try again.")],
  finished: [_("The run is finished"), _("Its results are saved. Next, look over what failed.")],
});

export async function showProgress(root, signal) {
  const [top, figures, notes, runs] = [el("div"), el("div"), el("div.stack"), el("div.stack")];
  let [phase, arrived, due, isFetching, noted] = [null, [], 0, false, ""];

  async function fetchArrivals() {
    const [began, wasRunning] = [performance.now(), isRunning()];
    isFetching = true;
    // The counts above come with the state, so a list that fails is only late.
    arrived = await get("arrivals").then(
      (reply) => reply.runs,
      () => arrived,
    );
    isFetching = false;
    // A large run is slow to read, and must not be slowed by being watched.
    due = wasRunning
      ? performance.now() + Math.max(SHORTEST_PAUSE_MS, 5 * (performance.now() - began))
      : Infinity;
    fill(runs, arrived.map(runCard));
    drawFigures();
    if (wasRunning && !isRunning()) await fetchArrivals();
  }

  function drawFigures() {
    if (state.job) fill(figures, phase !== "failed" && counts(wholeProgress(state.job.progress, arrived)));
  }

  function draw() {
    const { job } = state;
    if (!job) return;
    if (job.phase !== phase) {
      [phase, due] = [job.phase, 0];
      fill(top, heading(...wordings()[isWaiting(job) ? "waiting" : phase], actions(job)));
    }
    drawFigures();
    const news = JSON.stringify([job.errors, job.warnings]);
    if (news !== noted) fill(notes, notices(job));
    noted = news;
    if (!isFetching && performance.now() >= due) fetchArrivals();
  }

  top.ariaLive = "polite";
  fill(root, top, figures, notes, runs);
  addEventListener("casebook-state", draw, { signal });
  draw();
}

const isForRelay = (message) => message.includes("casebook relay");
const isWaiting = ({ phase, errors }) => phase === "incomplete" && errors.length > 0 && errors.every(isForRelay);

// A warning that counts a fault's answers says all that the fault does, and so takes its place.
function notices(job) {
  const [errors, warnings] = [job.errors, job.warnings].map((lines) => lines.filter((line) => !isForRelay(line)));
  const faults = errors.map((error) => warnings.find((warning) => warning.includes(error)) ?? error);
  const others = warnings.filter((warning) => !faults.includes(warning));
  return [notice("fail", [...new Set(faults)]), notice("open", others)];
}

function actions(job) {
  const { phase } = job;
  const { runs } = job.progress;
  const action = (kind, label, path, body) =>
    button(kind, label, () => post(path, body).then(refreshState), { "data-key": kind || path });
  const again = action("", _("Set up another run"), "dismiss");
  if (phase === "running") return action("", _("Stop"), "stop");
  if (phase === "stopping") return button("", _("Stop"), () => {}, { disabled: true });
  if (phase === "failed") return action(".primary", _("Back to the set-up"), "dismiss");
  if (phase === "finished")
    return [again, linkButton(".primary", _("Review the answers"), `#review?run=${runs[0]}`)];
  if (isWaiting(job)) {
    const judge = () => post("dismiss").then(() => location.assign(`#relay?run=${runs[0]}`)).then(refreshState);
    return [again, button(".primary", _("Go on in a chat window"), judge)];
  }
  const resumption = { run: runs.length === 1 ? runs[0] : null, max_cost: draft("plan")?.max_cost || null };
  return [
    action("", _("Back to the set-up"), "dismiss"),
    action(".primary", _("Resume"), "resume", resumption),
  ];
}

// A resume counts only its own work, and the figures are to be of the whole runs.
function wholeProgress(progress, runs) {
  const sum = (key) => runs.reduce((total, run) => total + run[key], 0);
  const earlier = sum("total") - progress.total;
  if (earlier <= 0 || !progress.total) return progress;
  const whole = { total: sum("total"), passed: sum("passed"), failed: sum("failed"), cost_usd: 0 };
  return { ...progress, ...whole, answered: progress.answered + earlier };
}

function bar(parts, total) {
  const pieces = Object.entries(parts).map(([tone, count]) =>
    el(`span.${tone}`, { "--share": count / total }),
  );
  return el("div.bar", { "aria-hidden": true }, pieces);
}

function counts({ total, answered, passed, failed, unsettled, cost_usd }) {
  if (!total) return isRunning() && el("div.card", waiting(_("Getting ready…")));
  const done = passed + failed + unsettled;
  return el(
    "div.card.stack",
    el(
      "dl.tiles",
      tile(_("Answered"), _("{done} of {total}", { done: answered, total })),
      tile(_("Passed"), passed, "pass"),
      tile(_("Failed"), failed, "fail"),
      cost_usd > 0 ? tile(_("Spent"), dollars(cost_usd)) : tile(_("No verdict yet"), total - passed - failed),
    ),
    bar({ pass: passed, fail: failed, ungraded: unsettled, asked: Math.max(0, answered - done) }, total),
  );
}

function runCard(run) {
  const graded = run.passed + run.failed;
  const summary = joined(
    graded > 0 && _("{done} of {total} passed", { done: run.passed, total: graded }),
    run.ungraded && ngettext("{n} answer not graded yet", "{n} answers not graded yet", run.ungraded),
    !isRunning() && run.to_review && ngettext("{n} deserves a look", "{n} deserve a look", run.to_review),
  );
  const item = (entry) =>
    el("li", badge(entry.status), el("span.clip", entry.question), el("span.hint", entry.id));
  const nothing = isRunning() && waiting(_("Waiting for the first verdict…"));
  return card(runName(run), summary, run.latest.length ? el("ul.arrivals", run.latest.map(item)) : nothing);
}
