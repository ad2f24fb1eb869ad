// The server's messages give their fix for a terminal. These add the same fix for this page.

import { _ } from "./i18n.js";

const fixes = () => [
  [/CASEBOOK_KEY_|_API_KEY|\bexport \w+=/, _("Here, keys are entered on the Run screen.")],
  [/--api-key-env/, _("Here, add the model with its address, and tick “It needs an API key”.")],
  [/casebook resume/, _("Here, press Resume on the Run screen.")],
  [/casebook relay/, _("Here, press “Go on in a chat window” on the Run screen.")],
  [/casebook triage/, _("Here, press “Read colleagues' marks” on the Results screen.")],
  [/--max-cost/, _("Here, that is the spending limit on the Run screen.")],
  [/--judge(?!-)/, _("Here, tick a judge under “Who judges”.")],
  [/--prompt-version/, _("Here, tick a version under “Prompt versions”.")],
  [/--map\b/, _("Here, choose from the column's menu on the Start screen.")],
  [/--allow-unconfined/, _("This page cannot allow a program. Have it run once from a terminal.")],
];

export function withAdvice(message) {
  const fix = typeof message === "string" && fixes().find(([pattern]) => pattern.test(message));
  // Nobody chose that variable's name, so it would tell them nothing.
  return fix ? `${message.replace(/ in CASEBOOK_KEY_\w+/, "")}\n${fix[1]}` : message;
}
