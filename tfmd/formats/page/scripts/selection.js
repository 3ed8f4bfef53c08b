// The selected mention: its details at the foot of the window, and the way along its chain.

const QUOTED_CHARACTERS = 60;
let selected = null;

function showSelection(mark) {
  const isFollowed = Boolean(mark.entity?.isChain) && mark.entity === selected?.entity;
  for (const element of mark.elements) {
    element.classList.toggle("selected", mark === selected);
    element.classList.toggle("followed", isFollowed);
  }
}

function quoted({block, start, end}) {
  const characters = Array.from(oneLine(block.text.slice(start, end)));
  return characters.slice(0, QUOTED_CHARACTERS).join("") + (characters.length > QUOTED_CHARACTERS ? "…" : "");
}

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
  footer.hidden = !selected;
  if (!selected) return;
  byId("details").replaceChildren();
  addParts(byId("details"), [quoted(selected), ...detailsOf(selected)]);
  byId("chain").hidden = !selected.entity?.isChain;
  if (selected.entity?.isChain) showChain(selected.entity);
}

function select(mark) {
  const before = selected, sameEntity = before?.entity === mark?.entity;
  selected = mark;
  setCurrentSpeech(null);
  for (const changed of [before, mark].filter(Boolean)) {
    (sameEntity ? [changed] : changed.entity?.marks ?? [changed]).forEach(showSelection);
  }
  showFooter();
  showCurrentEntity();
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

function watchSelection() {
  let lastFocused;
  // A pointer selects with its click: a footer that opened at the press could take the release.
  main.addEventListener("focusin", event => {
    const mark = markAt(event), isWindowBack = event.target === lastFocused && !event.relatedTarget;
    lastFocused = event.target;
    if (mark && mark !== selected && !isWindowBack && event.target.matches(":focus-visible")) goTo(mark);
  });
  main.onclick = event => { if (markAt(event)) goTo(markAt(event)); };
  main.onmouseover = event => { if (markAt(event)) event.target.title = detailsOf(markAt(event)).join(" · "); };
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("previous-speech").onclick = () => stepSpeech(-1);
  byId("next-speech").onclick = () => stepSpeech(1);
  byId("close").onclick = () => select(null);
  byId("places").onclick = ({clientX}) => goTo(markNearest(shownMarks(selected.entity), byId("places"), clientX));
  addEventListener("keydown", ({key, target, ctrlKey, metaKey, altKey, shiftKey}) => {
    if (ctrlKey || metaKey || altKey || target.matches("[type=search]")) return;
    if (key === "Escape") select(null);
    if (/^[np]$/i.test(key)) step(key.toLowerCase() === "n" ? 1 : -1);
    if (/^s$/i.test(key)) stepSpeech(shiftKey ? -1 : 1);
  });
}
