// The only functions that make elements. Text is never parsed as markup.

const PROPERTIES = new Set(["value", "checked", "disabled", "selected", "open", "hidden", "required"]);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// el("p.note", { title }, "words", child, [more]). A name never holds users' text.
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const child of present(children)) node.append(child);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (PROPERTIES.has(key)) node[key] = value;
    else node.setAttribute(key, value);
  }
  return node;
}

// Redrawing keeps the keyboard's place: the element with the same data-key gets the focus back.
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren();
  for (const child of present(children)) parent.append(child);
  const key = focused?.dataset?.key;
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  else if (focused?.isConnected) focused.focus({ preventScroll: true });
  return parent;
}

const ICONS = {
  sheet: "M4 5a1 1 0 0 1 1-1h14a1 1 0 0 1 1 1v14a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1zM4 10h16M4 15h16M10 10v10",
  play: "M7 4.5v15l12-7.5z",
  review: "M4 6.5l1.8 1.8L9 5M4 15.5l1.8 1.8L9 14M13 7h7M13 16h7",
  plus: "M12 5v14M5 12h14",
  chart: "M4 4v16h16M8 15l4-5 3 3 5-7",
  folder: "M3 7a1 1 0 0 1 1-1h5l2 2h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1z",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  spark: "M12 3l2 7 7 2-7 2-2 7-2-7-7-2 7-2z",
  check: "M5 12.5l4.5 4.5L19 7",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.2",
  up: "M12 19V5M6 11l6-6 6 6",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  close: "M6 6l12 12M18 6L6 18",
  picture: "M4 5h16v14H4zM4 16l5-5 4 4 3-2 4 3M15.5 9v.2",
  power: "M12 3v8M7 6.5a8 8 0 1 0 10 0",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}
