// The names of things that several screens show.

import { _, language } from "./i18n.js";

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const statusName = (status) =>
  ({
    pass: _("Pass"),
    fail: _("Fail"),
    ungraded: _("Ungraded"),
    undecided: _("Undecided"),
    excluded: _("Bad case"),
  })[status] ?? status;

export function categoryName(category) {
  const names = {
    Facts: _("Facts"),
    Relations: _("Relations"),
    Procedures: _("Procedures"),
    Meta: _("Meta"),
  };
  return Object.hasOwn(names, category) ? names[category] : category;
}

export const runName = (run) => joined(_("Run {number}", { number: run.run }), run.prompt_version, run.model);

export function dollars(amount) {
  const small = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString(language, { style: "currency", currency: "USD", ...small });
}

export const fileName = (path) => path.split(/[/\\]/).at(-1);
export const linkName = (link) => (/^https?:\/\/docs\.google\.com\//i.test(link) ? _("Google sheet") : _("Lark sheet"));

export const bankName = ({ is_link, location }) => (is_link ? linkName(location) : fileName(location));
