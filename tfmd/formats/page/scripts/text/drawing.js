// Draws the text with its marks. Scrolling draws nothing, so what the browser has found or the
// reader has selected stays highlighted.

const STRETCH_CHARACTERS = 4000;
const MARKS_IN_A_BOOK = 60000;
const TALLEST_MARK = 4;  // levels of nesting; a taller one would reach into the next line
const DRAWING_MILLISECONDS = 40;
const main = document.querySelector("main");
const stretches = [], markOf = new WeakMap(), speechOf = new WeakMap();
const markCount = blocks.reduce((count, {marks}) => count + marks.length, 0);
let drawingTimer, preparingCallback;

function markElement(mark) {
  const {types, outcome, isSingleton} = mark.look, element = document.createElement("mark");
  element.tabIndex = mark.elements.length ? -1 : 0;
  if (outcome) element.dataset.outcome = outcome;
  element.className = classFor("hue", outcome ? OUTCOMES.get(outcome).hue : hueOf(types[0], mark.entity));
  if (isSingleton) element.classList.add("singleton");
  mark.elements.push(element);
  markOf.set(element, mark);
  return element;
}

function addNote(element, mark) {
  const note = noteOf(mark).replaceAll(" ", "\u00a0"), {text, isBidirectional} = mark.block;
  if (!note) return;
  const needsIsolating = isBidirectional || RIGHT_TO_LEFT.test(note);
  element.dataset.note = needsIsolating ? withoutDirection(note, text.slice(mark.start, mark.end)) : note;
}

// A mark that crosses an earlier one is drawn in two parts.
function draw(block) {
  const {text, marks, element: paragraph} = block;
  const waiting = marks.filter(mark => mark.look).map(mark => ({mark, start: mark.start, end: mark.end}));
  const speeches = [...block.speeches];
  function addText(parent, from, to, labelsBefore) {
    while (speeches.length && speeches[0].start < labelsBefore) {
      const {start} = speeches[0];
      if (from < start) parent.append(text.slice(from, start));
      parent.append(speakerLabel(speeches.shift()));
      from = Math.max(from, start);
    }
    if (from < to) parent.append(text.slice(from, to));
  }
  function fill(parent, from, to) {
    let height = 0;
    while (waiting.length && waiting[0].start < to) {
      const next = waiting.shift(), end = Math.min(next.end, to), element = markElement(next.mark);
      if (end < next.end) {
        const place = waiting.findIndex(w => w.start > end || (w.start === end && w.end <= next.end));
        waiting.splice(place < 0 ? waiting.length : place, 0, {...next, start: end});
      } else {
        addNote(element, next.mark);
      }
      addText(parent, from, next.start, next.start + 1);
      parent.append(element);
      const inner = fill(element, next.start, end);
      element.classList.add(classFor("height", Math.min(inner, TALLEST_MARK)));
      [height, from] = [Math.max(height, inner + 1), end];
    }
    addText(parent, from, to, to);
    return height;
  }
  for (const mark of marks) mark.elements = [];
  const wordsEnd = waiting.reduce((last, {end}) => Math.max(last, end), text.trimEnd().length);
  paragraph.replaceChildren();
  fill(paragraph, 0, wordsEnd);
  if (wordsEnd < text.length) add(paragraph, "span", text.slice(wordsEnd), "gap");
  marks.forEach(showSelection);
  block.isStale = false;
}

function drawAllStale() {
  for (const block of blocks) if (block.isStale) draw(block);
}

// From the window onwards, and in short turns, so that the slider stays smooth in a book.
function drawStaleSoon() {
  clearTimeout(drawingTimer);
  const first = firstStretchInView(), deadline = performance.now() + DRAWING_MILLISECONDS;
  for (let step = 0; step < stretches.length; step++) {
    if (step > 2 && performance.now() > deadline) {
      drawingTimer = setTimeout(drawStaleSoon);
      return;
    }
    for (const block of stretches[(first + step) % stretches.length].blocks) if (block.isStale) draw(block);
  }
  prepareSearching();
}

// The browser's search first lays out the whole text, which takes seconds for a book. Asking for a
// stretch's size in idle moments does that work beforehand. For more than a book it costs too much memory.
function prepareSearching() {
  if (!window.requestIdleCallback || markCount > MARKS_IN_A_BOOK) return;
  const prepare = index => {
    stretches[index]?.element.lastChild.getBoundingClientRect();
    if (index < stretches.length) preparingCallback = requestIdleCallback(() => prepare(index + 1));
  };
  cancelIdleCallback(preparingCallback);
  prepare(0);
}

// A shelf of books opens with all its words, and gets the rest of its marks in the next seconds.
function drawOpening() {
  let drawn = 0;
  for (const block of blocks) {
    if (drawn < MARKS_IN_A_BOOK) draw(block);
    else block.element.textContent = block.text;
    drawn += block.marks.length;
  }
  drawingTimer = setTimeout(drawStaleSoon);
}

function stretchWithRoom() {
  if (!stretches.length || stretches.at(-1).size > STRETCH_CHARACTERS) {
    stretches.push({element: add(main, "div", "", "stretch"), blocks: [], size: 0});
  }
  return stretches.at(-1);
}

function addParagraph(block) {
  const stretch = stretchWithRoom(), {owner, text} = block;
  if (documents.length > 1 && block === owner.blocks[0]) {
    owner.heading = add(stretch.element, "h2");
    owner.heading.tabIndex = -1;
    add(owner.heading, "bdi", owner.key);
    owner.summary = add(owner.heading, "span");
  }
  block.element = add(stretch.element, "p");
  block.element.classList.toggle("wrapped", Boolean(block.wrapped));
  block.element.classList.toggle("ends", /\n\s*\n/.test(text.slice(text.trimEnd().length)));
  block.isStale = true;
  setDirection(block);
  stretch.blocks.push(block);
  stretch.size += text.length + 40 * (block.wrapped ? 1 : text.split("\n").length);  // half a line is left empty
}

function layOutText() {
  const pixelsPerCharacter = 450 / Math.min(Math.max(innerWidth, 300), 900);
  blocks.forEach(addParagraph);
  for (const {element, size} of stretches) element.style.setProperty("--estimate", `${size * pixelsPerCharacter}px`);
  listen("beforeprint", drawAllStale);
}
