// A reader's own marks. The browser keeps them, and saves them as a file that `casebook triage --from` reads.
// Inside `casebook app`, each goes straight to history instead.

const STORE = `casebook-marks ${figures.history}`;
const desk = {
  browser: crypto.getRandomValues(new BigUint64Array(1))[0].toString(16),
  reviewer: "",
  marks: {},
};
let isKept = true;
let isSending = false;

// Read again before each change, as the page may be open twice.
function readDesk() {
  try {
    if (isKept) Object.assign(desk, JSON.parse(localStorage.getItem(STORE)));
  } catch {
    isKept = false;
  }
}

function changeDesk(change) {
  readDesk();
  change();
  try {
    localStorage.setItem(STORE, JSON.stringify(desk));
  } catch {
    isKept = false;
  }
  drawMarksBar();
}

const saysNothing = (mark) => !(mark.verdict || mark.category || mark.note.trim());
const unsavedMarks = () => Object.values(desk.marks).filter((mark) => !mark.saved);
const markKey = (mark) => JSON.stringify([mark.run_id, mark.case, mark.sample, mark.answer_hash]);

function markOn(run, place, sample) {
  const { id, digest, cases } = block(`traces-${run.number}`);
  const blank = {
    ...{ run: run.number, run_id: id, run_digest: digest, case: figures.cases[place].id, sample: sample + 1 },
    question_hash: cases[place].hashes[0],
    key_hash: cases[place].hashes[1],
    answer_hash: cases[place].samples[sample].answer_hash ?? null,
    ...{ verdict: "", category: "", note: "", reviewer: desk.reviewer },
  };
  return desk.marks[markKey(blank)] ?? blank;
}

function editMark(change) {
  changeDesk(() => {
    const before = markOn(opened.run, opened.place, opened.sample);
    // History orders marks by the second. However slow the clock, one comes after what its writer has seen.
    const earliest = Date.parse(before.at ?? figures.made_at) + (before.saved ? 1000 : 0);
    const at = new Date(Math.max(Date.now(), earliest)).toISOString();
    const mark = { ...before, ...change, at, saved: false, sent: before.saved || before.sent };
    if (saysNothing(mark)) delete desk.marks[markKey(mark)];
    else desk.marks[markKey(mark)] = mark;
    if ("reviewer" in change) desk.reviewer = change.reviewer;
  });
}

function signMarks() {
  for (const mark of unsavedMarks()) mark.reviewer ||= desk.reviewer;
}

function saveToFile() {
  changeDesk(() => {
    signMarks();
    const marks = Object.values(desk.marks);
    download(JSON.stringify({ casebook_marks: 1, browser: desk.browser, marks }, wellFormed, 1));
    for (const mark of marks) mark.saved = true;
  });
  if (byId("trace").open) drawTrace();
}

const wellFormed = (name, value) =>
  name === "saved" || name === "sent" ? undefined : (value?.toWellFormed?.() ?? value);

async function saveToApp() {
  if (isSending) return;
  isSending = true;
  changeDesk(signMarks);
  await Promise.all(unsavedMarks().map(sendToApp));
  isSending = false;
  drawMarksBar();
}

// A mark leaves the browser only once the app has said that history holds it.
async function sendToApp(mark) {
  const { run, sample, verdict, category, note, reviewer } = mark;
  const { port1, port2 } = new MessageChannel();
  const message = { type: "casebook-mark", run, case: mark.case, sample, verdict, category, note, reviewer };
  parent.postMessage(message, location.origin, [port2]);
  const { data: isRecorded } = await new Promise((reply) => (port1.onmessage = reply));
  if (isRecorded)
    changeDesk(() => desk.marks[markKey(mark)]?.at === mark.at && delete desk.marks[markKey(mark)]);
}

function download(content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  el("a", { href, download: `${figures.name || "casebook"}-marks.json` }).click();
}

const saveButton = (key) =>
  inApp
    ? button(".primary", key, saveToApp, { "aria-disabled": isSending }, _("Save marks"))
    : button(".primary", key, saveToFile, _("Save marks to a file"));

function marksStatus() {
  const unsaved = unsavedMarks().length;
  if (!unsaved)
    return _(
      "Your marks are saved. Send the file to whoever sent you this page: `casebook triage --from FILE` makes them count.",
    );
  return sentences(
    ngettext("{n} mark is not saved yet.", "{n} marks are not saved yet.", unsaved),
    !isKept && _("This browser cannot keep them, so save before you close the page."),
  );
}

function drawMarksBar() {
  if (inApp) parent.postMessage({ type: "casebook-unsaved", count: unsavedMarks().length }, location.origin);
  const isNews = (mark) => !mark.saved || mark.at >= figures.made_at.slice(0, 19);
  for (const bar of document.querySelectorAll(".marks-bar")) {
    bar.hidden = figures.redacted || !Object.values(desk.marks).some(isNews);
    fill(bar, el("p", { role: "status" }, withCommands(marksStatus())), saveButton("save-marks"));
  }
}

function markForm(sample) {
  const mark = markOn(opened.run, opened.place, opened.sample);
  const answered = mark.answer_hash !== null;
  const verdicts = present([
    answered && isGraded(gradersOf(sample)) && "agree",
    answered && ["pass", "fail"],
    "bad case",
  ]);
  const choose = (verdict) => {
    // Clearing a verdict that has been sent would not take it out of history. Only another one does.
    if (verdict !== mark.verdict) editMark({ verdict });
    else if (!mark.saved && !mark.sent) editMark({ verdict: "" });
    drawTrace();
  };
  const choice = (verdict) =>
    button(
      "",
      `mark-${verdict}`,
      () => choose(verdict),
      { "aria-pressed": mark.verdict === verdict },
      word(verdict),
    );
  const categories = [
    ["", _("No category")],
    ...CATEGORIES.map((name) => [name, word(name)]),
    ...block("own-categories").map((name) => [name, name]),
  ];
  const typed = (name) => ({
    "data-key": `mark-${name}`,
    dir: "auto",
    oninput: ({ target }) => editMark({ [name]: target.value }),
  });
  const field = (label, control) => el("label", el("small", label), control);
  const category = _("Your category");
  return el(
    "section.mark-form",
    el("h3", _("Your verdict")),
    el("div.segments", verdicts.map(choice)),
    note(
      _(
        "Agree keeps the graders' verdict. Pass or Fail says whether the answer is right. Bad case takes the case out of the count.",
      ),
    ),
    el(
      "div.pair",
      field(
        category,
        menu(category, "mark-category", categories, mark.category, (value) => editMark({ category: value })),
      ),
      field(
        _("Your name"),
        el("input", { ...typed("reviewer"), value: mark.reviewer || desk.reviewer, autocomplete: "name" }),
      ),
    ),
    field(_("Note"), el("textarea", { ...typed("note"), rows: 2 }, mark.note)),
  );
}
