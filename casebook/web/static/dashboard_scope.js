// The names that the dashboard's highlights.js takes from its neighbours there.

export { el } from "./dom.js";
export { _ } from "./i18n.js";
export { joined } from "./words.js";

// The dashboard holds each text by its place in a table. Here a text is itself.
export const text = (value = "") => value;
