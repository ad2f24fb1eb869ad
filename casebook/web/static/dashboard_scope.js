// The names that the dashboard's highlights.js takes from its neighbours there.

import { language } from "./i18n.js";

export { el } from "./dom.js";
export { _, ngettext } from "./i18n.js";
export { joined } from "./words.js";

export const say = (english, chinese) => (language === "zh" ? chinese : english);
// The dashboard holds each text by its place in a table. Here a text is itself.
export const text = (value = "") => value;
