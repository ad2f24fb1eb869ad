// A reader's own marks. The browser keeps them, and saves them as a file that `casebook triage --from` reads.
// Inside `casebook app`, each goes straight to history instead.

const inApp = Boolean(window.frameElement) && location.origin !== "null";
const STORE = `casebook-marks ${figures.history}`;
const desk = {
  browser: crypto.getRandomValues(new BigUint64Array(1))[0].toString(16),
  reviewer: "",
  marks: {},
};
let isKept = true;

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
    // History counts in seconds, and must be able to tell which of two saved marks is the later.
    const earliest = (Date.parse(before.at) || 0) + (before.saved ? 1000 : 0);
    const at = new Date(Math.max(Date.now(), earliest)).toISOString();
    const mark = { ...before, ...change, at, saved: false };
    if (saysNothing(mark)) delete desk.marks[markKey(mark)];
    else desk.marks[markKey(mark)] = mark;
    if ("reviewer" in change) desk.reviewer = change.reviewer;
  });
}

function saveMarks() {
  changeDesk(() => {
    const marks = Object.values(desk.marks);
    for (const mark of unsavedMarks()) mark.reviewer ||= desk.reviewer;
    if (inApp) unsavedMarks().forEach(sendToApp);
    else download(JSON.stringify({ casebook_marks: 1, browser: desk.browser, marks }, wellFormed, 1));
    for (const mark of marks) mark.saved = true;
  });
  if (byId("trace").open) drawTrace();
}

const wellFormed = (name, value) => (name === "saved" ? undefined : (value?.toWellFormed?.() ?? value));

function sendToApp({ run, case: id, sample, verdict, category, note, reviewer }) {
  parent.postMessage(
    { type: "casebook-mark", run, case: id, sample, verdict, category, note, reviewer },
    location.origin,
  );
}

function download(content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  el("a", { href, download: `${figures.name || "casebook"}-marks.json` }).click();
}

const saveButton = (key) =>
  button(".primary", key, saveMarks, inApp ? _("Save marks") : _("Save marks to a file"));

function marksStatus() {
  const unsaved = unsavedMarks().length;
  if (!unsaved && inApp) return _("Your marks were sent to the app.");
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
  const isNews = (mark) => !mark.saved || (!inApp && mark.at >= figures.made_at.slice(0, 19));
  for (const bar of document.querySelectorAll(".marks-bar")) {
    bar.hidden = figures.redacted || !Object.values(desk.marks).some(isNews);
    fill(bar, el("p", { role: "status" }, marksStatus()), saveButton("save-marks"));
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
    editMark({ verdict: verdict === mark.verdict ? "" : verdict });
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
