// What is half typed or half chosen. The server holds it, so closing the page loses nothing.

import { get, post } from "./api.js";

const PAUSE_MS = 200;
const timers = new Map();
let drafts = {};

export async function loadDrafts(bank) {
  for (const timer of timers.values()) clearTimeout(timer);
  drafts = bank ? await get("drafts") : {};
}

export const draft = (name) => drafts[name] ?? undefined;

export function keepDraft(name, value) {
  drafts[name] = value;
  clearTimeout(timers.get(name));
  // One that cannot be sent is still in this page.
  timers.set(
    name,
    setTimeout(() => post("drafts", { name, value }).catch(() => {}), PAUSE_MS),
  );
}
