// Requests to the server, and the state that it last reported.

import { _ } from "./i18n.js";

export const state = { bank: null, job: null, unsavedMarks: 0 };

export class Refusal extends Error {
  constructor(problems, isGone = false) {
    super(problems.join("\n"));
    Object.assign(this, { problems, isGone });
  }
}

export async function send(path, options = {}) {
  let response;
  try {
    response = await fetch(`/api/${path}`, {
      headers: { "Casebook-Bank": state.bank?.id ?? "" },
      ...options,
    });
  } catch {
    throw new Refusal(
      [_("casebook is not running. Start it again, and nothing that was recorded is lost.")],
      true,
    );
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  if (body) throw new Refusal(body.errors);
  throw new Refusal([_("This page is from an earlier start of casebook. Open the new address.")], true);
}

export async function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return (await send(`${path}?${new URLSearchParams(given)}`)).json();
}

export const post = async (path, body = {}) =>
  (await send(path, { method: "POST", body: JSON.stringify(body) })).json();

let asked = 0;
let applied = 0;

// Screens listen for "casebook-state". A reply that a later one overtook is dropped.
export async function refreshState() {
  const number = ++asked;
  const next = await get("state");
  if (number < applied) return;
  applied = number;
  const before = { ...state };
  Object.assign(state, next);
  dispatchEvent(new CustomEvent("casebook-state", { detail: before }));
}

export const isRunning = () => ["running", "stopping"].includes(state.job?.phase);
