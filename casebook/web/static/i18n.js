// Every text that people read is written in English, and looked up in the server's table.

let table = new Map();
export let language = "en";

export function useCatalog(catalog) {
  table = new Map(Object.entries(catalog.texts));
  language = catalog.language;
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
}

function filled(text, values) {
  return text.replace(/\{(\w+)\}/g, (whole, name) => values[name]?.toLocaleString(language) ?? whole);
}

export const _ = (text, values = {}) => filled(table.get(text) ?? text, values);

export function ngettext(one, many, n, values = {}) {
  const english = n === 1 ? one : many;
  return filled(table.get(english) ?? table.get(one) ?? english, { n, ...values });
}
