// The selected mention: its details at the foot of the window, and the way along its chain.

const QUOTED_CHARACTERS = 60;
let selected = null, lastSelected = null;

function showSelection(mark) {
  const isFollowed = isChain(mark.entity) && mark.entity === selected?.entity;
  for (const element of mark.elements) {
    element.classList.toggle("selected", mark === selected);
    element.classList.toggle("followed", isFollowed);
  }
}

const quoted = ({block, start, end}) => shortened(block.text.slice(start, end), QUOTED_CHARACTERS);
const quotedTurn = turn => shortened(withQuotationMarks(turn), QUOTED_CHARACTERS);

function showChain(entity) {
  const marks = shownMarks(entity);
  byId("position").textContent = `${number(marks.indexOf(selected) + 1)} of ${number(marks.length)}`;
  byId("previous").disabled = byId("next").disabled = marks.length < 2;
  byId("names").replaceChildren();
  addParts(byId("names"), namesOf(entity), ", ");
  byId("places").style.setProperty("--hue", hueOf(entity.type, entity));
  drawStrip(byId("places"), marks, selected);
  showSpeeches(entity);
}

function showFooter() {
  footer.hidden = !selected && !currentSpeech;
  if (footer.hidden) return;
  const turn = currentSpeech?.turn;
  byId("details").replaceChildren();
  addParts(byId("details"), turn ? [quotedTurn(turn), ...detailsOfTurn(turn)] : [quoted(selected), ...detailsOf(selected)]);
  byId("correct").hidden = !canCorrect();
  byId("chain").hidden = !isChain(selected?.entity);
  if (isChain(selected?.entity)) showChain(selected.entity);
}

function select(mark) {
  const before = selected, sameEntity = before?.entity === mark?.entity;
  selected = mark;
  lastSelected = mark ?? lastSelected;
  setCurrentSpeech(null);
  for (const changed of [before, mark].filter(Boolean)) {
    (sameEntity ? [changed] : changed.entity?.marks ?? [changed]).forEach(showSelection);
  }
  showFooter();
  entityList.markCurrent(mark?.entity);
}

function goTo(mark) {
  if (mark.block.isStale) draw(mark.block);
  setPinned(false);
  select(mark);
  bringIntoView(mark.elements[0]);
}

// Focus that is in the text goes along, so that Tab continues from there. A button keeps it.
function step(direction) {
  if (!selected?.entity) return;
  const marks = shownMarks(selected.entity), isOnButton = footer.contains(document.activeElement);
  goTo(marks.at((marks.indexOf(selected) + direction) % marks.length));
  if (!isOnButton) selected.elements[0].focus({preventScroll: true});
}

// If the selected mention has been hidden, the nearest of its chain takes its place.
function keepSelectionShown() {
  if (!selected || selected.look) return showFooter();
  const others = selected.entity ? shownMarks(selected.entity) : [];
  select(others.find(mark => placeOf(mark) >= placeOf(selected)) ?? others.at(-1) ?? null);
}

function markAt({target}) {
  const mark = markOf.get(target.closest("mark"));
  return mark?.look ? mark : null;
}

function chooseAt(event) {
  if (speechOf.has(event.target)) selectSpeech(speechOf.get(event.target));
  else if (markAt(event)) goTo(markAt(event));
}

function watchSelection() {
  let lastFocused;
  // A pointer selects with its click: a footer that opened at the press could take the release.
  main.addEventListener("focusin", event => {
    const mark = markAt(event), speech = speechOf.get(event.target);
    const isWindowBack = event.target === lastFocused && !event.relatedTarget;
    lastFocused = event.target;
    if (isWindowBack || !event.target.matches(":focus-visible")) return;
    if (speech ? speech !== currentSpeech : mark && (mark !== selected || currentSpeech)) chooseAt(event);
  });
  main.onclick = chooseAt;
  main.onmouseover = event => { if (markOf.has(event.target) && markAt(event)) event.target.title = detailsOf(markAt(event)).join(" · "); };
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("previous-speech").onclick = () => stepSpeech(-1);
  byId("next-speech").onclick = () => stepSpeech(1);
  byId("close").onclick = () => select(null);
  byId("places").onclick = ({clientX}) => goTo(markNearest(shownMarks(selected.entity), byId("places"), clientX));
}
