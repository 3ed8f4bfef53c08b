// Draws a network on a ring, where no name can cover another and every edge can be reached.

const NAME_CHARACTERS = 22, NAME_WIDTH = 150, LARGEST_NODE = 16, WIDEST_EDGE = 12;

// Each comes next to the one that it is tied to most, so that heavy edges are short.
function ringOrder(nodes, ties) {
  const waiting = new Set(nodes.slice(1)), ring = nodes.slice(0, 1);
  while (waiting.size) {
    const outer = [ring[0], ring.at(-1)];
    const best = ties.find(({ends}) => ends.some(end => outer.includes(end)) && ends.some(end => waiting.has(end)));
    const next = best?.ends.find(end => waiting.has(end)) ?? [...waiting][0];
    if (best?.ends.includes(ring.at(-1)) === false) ring.unshift(next);
    else ring.push(next);
    waiting.delete(next);
  }
  return ring;
}

// The ring's two sides are filled at even heights, so that each name has a line of its own.
function placesOf(ring, width, height) {
  const half = Math.ceil(ring.length / 2);
  return new Map(ring.map((node, index) => {
    const [side, row, rows] = index < half ? [1, index, half] : [-1, ring.length - 1 - index, ring.length - half];
    const y = (2 * row + 1) / rows - 1;
    return [node, {side, x: side * width * Math.sqrt(1 - y * y), y: height * y}];
  }));
}

function drawGraph(holder, ties, weights, {chooseTie, chooseNode}) {
  const drawn = ties.filter(({ends}) => ends.every(end => weights.has(end))), nodes = [...weights.keys()];
  holder.replaceChildren();
  const halfWidth = Math.max(holder.clientWidth, 2 * NAME_WIDTH + 160) / 2;
  const halfHeight = Math.max(holder.clientHeight, LARGEST_NODE * (nodes.length + 2)) / 2;
  const viewBox = [-halfWidth, -halfHeight, 2 * halfWidth, 2 * halfHeight].join(" ");
  const chart = addShape(holder, "svg", {viewBox, role: "img", "aria-label": "The ties that are listed beside this"});
  const width = Math.min(halfWidth - NAME_WIDTH - LARGEST_NODE, 1.3 * halfHeight);
  const places = placesOf(ringOrder(nodes, drawn), width, halfHeight - 4);
  // The lightest are on top, and still easy to hit.
  for (const tie of drawn) {
    const [a, b] = tie.ends.map(end => places.get(end)), weight = tie.passages.length;
    const d = `M${a.x} ${a.y}Q${(a.x + b.x) / 4} ${(a.y + b.y) / 4} ${b.x} ${b.y}`;
    const thickness = 1 + (WIDEST_EDGE - 1) * (weight - 1) / Math.max(drawn[0].passages.length - 1, 8);
    const edge = tie.element = addShape(chart, "g", {class: "edge"});
    addShape(edge, "title", {}).textContent = `${tieInWords(tie)}: ${counted(weight, "passage")}`;
    addShape(edge, "path", {d, "stroke-width": thickness});
    addShape(edge, "path", {d, "stroke-width": Math.max(thickness, 8), class: "reach"});
    edge.onclick = () => chooseTie(tie);
  }
  for (const [node, {side, x, y}] of places) {
    const group = addShape(chart, "g", {class: "node"});
    const r = 4 + (LARGEST_NODE - 4) * Math.sqrt(weights.get(node) / weights.get(nodes[0]));
    addShape(group, "title", {}).textContent = node.name;
    addShape(group, "circle", {cx: x, cy: y, r});
    const label = addShape(group, "text", {x: x + side * (r + 5), y, "text-anchor": side > 0 ? "start" : "end"});
    label.textContent = shortened(node.name, NAME_CHARACTERS);
    group.onclick = () => chooseNode(node);
  }
}
