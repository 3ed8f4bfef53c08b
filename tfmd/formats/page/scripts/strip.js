// A small chart of where in its document an entity is mentioned.

const STRIP_BARS = 80;

const placeOf = ({block, at}) => at / (block.owner.length || 1);

function addShape(parent, tag, attributes) {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

function drawStrip(holder, marks, here) {
  const bars = new Map();
  for (const mark of marks) increase(bars, Math.floor(STRIP_BARS * placeOf(mark)));
  const highest = Math.max(...bars.values());
  // The lowest bar is still tall enough to be seen.
  const outline = [...bars].map(([bar, count]) => `M${bar} 1h1v${-0.2 - 0.8 * count / highest}h-1z`).join("");
  holder.replaceChildren();
  holder.classList.add("strip");
  const chart = addShape(holder, "svg", {viewBox: `0 0 ${STRIP_BARS} 1`, preserveAspectRatio: "none", "aria-hidden": true});
  addShape(chart, "path", {d: outline, fill: "currentColor"});
  if (here) addShape(chart, "rect", {class: "here", x: (STRIP_BARS - 0.5) * placeOf(here), width: 0.5, height: 1});
}

function markNearest(marks, holder, clientX) {
  const {left, width} = holder.getBoundingClientRect();
  const distance = mark => Math.abs(placeOf(mark) - (clientX - left) / width);
  return marks.reduce((best, mark) => distance(mark) < distance(best) ? mark : best);
}
