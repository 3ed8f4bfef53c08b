// Small helpers for making elements. Users' words only ever become text nodes and attributes.

const byId = id => document.getElementById(id);
const listen = (type, listener, options) => addEventListener(type, listener, {...options, signal: ending.signal});
const isForTyping = element => element.matches("textarea, select, input:not([type=checkbox], [type=range])");

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

// Each part is isolated, so that one in Arabic or Hebrew does not reorder its neighbours.
function addParts(parent, parts, separator = " · ") {
  for (const [index, part] of parts.entries()) {
    if (index) parent.append(separator);
    add(parent, "bdi", part);
  }
}

// A class that sets a CSS variable. Marks with the same classes share one style, which is far
// quicker for the browser than a style attribute on each.
const madeClasses = new Set(), madeRules = add(root, "style").sheet;

function classFor(variable, value) {
  const name = `${variable}-${value}`;
  if (!madeClasses.has(name)) madeRules.insertRule(`.${name} { --${variable}: ${value}; }`);
  madeClasses.add(name);
  return name;
}

const hues = new Map(Object.entries({
  "": 210, person: 210, place: 120, organization: 280, object: 35, time: 180, event: 345,
  abstract: 58, substance: 15, animal: 310, plant: 85,
}));
const goldenAngle = step => Math.round(step * 137.5) % 360;

function hueOf(type, entity) {
  if (!type && isChain(entity)) return goldenAngle(entity.id);
  if (!hues.has(type)) hues.set(type, goldenAngle(hues.size));
  return hues.get(type);
}
