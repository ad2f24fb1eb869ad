// One answer as a reviewer reads it: what was asked and said, the earlier answer, and the rules.

import { differences, markedAnswer } from "/dashboard/highlights.js";
import { el } from "../dom.js";
import { _ } from "../i18n.js";
import { badge, notice } from "../parts.js";
import { categoryName, joined, runName, statusName } from "../words.js";

const block = (title, ...children) => el("section.block", el("h3", title), children);
const prose = (words) => el("div.text", { dir: "auto" }, words);
const folded = (title, ...children) => el("details", el("summary", title), children);

export function conversation({ messages, attachments, result, earlier, is_code }) {
  const speakers = { system: _("System prompt"), user: _("User"), assistant: _("Assistant") };
  const before = messages.slice(0, -1).map(({ role, content }) => block(speakers[role], prose(content)));
  const marked = (answer, findings, ...changes) =>
    markedAnswer({ answer: answer ?? undefined, findings, program: is_code }, ...changes);
  const [first, ...later] = result.turns.length ? result.turns : [result];
  const said = (turn) => [block(_("Answer"), marked(turn.answer, result.rules)), evidence(turn)];
  return [
    before.length > 0 && folded(_("What came before the question"), before),
    block(
      _("Question"),
      el("div.text.question", { dir: "auto" }, messages.at(-1).content),
      attachments.map(attachment),
    ),
    said(first),
    later.map((turn) => [block(_("Next question"), prose(turn.question)), said(turn)]),
    result.cut_off && notice("open", _("The answer was cut off at the length limit.")),
    earlier && earlierAnswer(earlier, result, marked),
  ];
}

function earlierAnswer(earlier, result, marked) {
  const changes = differences(earlier.answer, result.answer ?? "")?.[0] ?? [];
  // Striking out nearly all of an answer tells nothing, and makes it hard to read.
  const isAlike = changes.reduce((sum, [from, to]) => sum + to - from, 0) < earlier.answer.length / 2;
  return block(
    _("The earlier answer"),
    el("p.row.hint", badge(earlier.status), runName(earlier)),
    !earlier.same_question && el("p.hint", _("The question has been edited since.")),
    earlier.answer === result.answer
      ? el("p.hint", _("It was word for word the same."))
      : marked(earlier.answer, [], isAlike ? changes : [], "del"),
  );
}

function attachment({ caption, jpeg }) {
  const picture =
    jpeg && el("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: _("The question's picture") });
  return el("figure", picture, el("figcaption.hint", caption));
}

function evidence({ sources, tool_calls }) {
  const call = ({ name, arguments: given, result }) =>
    prose(
      `${name}(${typeof given === "string" ? given : JSON.stringify(given)})${result ? ` → ${result}` : ""}`,
    );
  return [
    tool_calls.length > 0 && block(_("Tool calls"), tool_calls.map(call)),
    sources &&
      folded(_("Sources"), sources.length ? sources.map(prose) : prose(_("The search found nothing."))),
  ];
}

export function grading({ result, expected, background, test_output }) {
  const tests = { done: result.tests_passed, total: result.tests_total };
  return [
    result.fault && notice("open", [_("This answer has no verdict, because of a fault."), result.fault]),
    result.rules.length > 0 && block(_("Rules"), el("ul.rules", result.rules.map(rule))),
    !result.rules.length && result.failure_reason && block(_("Why it failed"), prose(result.failure_reason)),
    result.tests_total !== null &&
      block(
        _("Tests"),
        el("p", _("{done} of {total} passed", tests)),
        test_output && el("div.text.code", test_output),
      ),
    expected && folded(_("The expected answer"), prose(expected)),
    background && folded(_("Background for the judge"), prose(background)),
    result.reviews.length > 0 && block(_("Marks so far"), result.reviews.map(review)),
  ];
}

function rule({ id, text, met, reason, quote, unverified_quote, unsure, split }) {
  const names = id.startsWith("N") ? [_("Avoided"), _("Said, and must not")] : [_("Met"), _("Missed")];
  const outcome =
    met === null ? badge("undecided", _("Tied")) : badge(met ? "pass" : "fail", names[met ? 0 : 1]);
  const doubts = joined(
    unverified_quote && _("The judge's quote is not in the answer"),
    unsure && _("Judge unsure"),
    split && _("Judges split"),
  );
  return el(
    "li",
    outcome,
    el("p", el("strong", text)),
    reason && el("p.hint", reason),
    quote && el("p", el("mark", quote)),
    doubts && el("p.doubt", doubts),
  );
}

function review({ verdict, category, own_category, note, reviewer }) {
  const said = verdict && (["pass", "fail"].includes(verdict) ? statusName(verdict) : _("Bad case"));
  return el("p", el("strong", joined(said, own_category ?? categoryName(category), reviewer)), " ", note);
}
