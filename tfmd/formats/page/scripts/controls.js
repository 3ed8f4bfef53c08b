// The sliders and boxes. Each changes `choices` and is drawn from them, so the two cannot disagree.

const SLIDERS = {threshold: byId("slider"), singletonFrom: byId("singleton-slider")};
const BOXES = {joinLines: byId("join-lines"), worstFirst: byId("worst-first")};
const isCompared = documents.some(owner => owner.compared);
const legendEntries = {types: new Map(), outcomes: new Map()};
const allOrNone = document.createElement("button");

function addLegendEntry(group, key, words, hue, hidden) {
  const label = add(byId(group), "label"), box = add(label, "input");
  label.style.setProperty("--hue", hue);
  if (group === "outcomes") label.dataset.outcome = key;
  Object.assign(box, {type: "checkbox", autocomplete: "off"});
  box.onchange = () => { box.checked ? hidden.delete(key) : hidden.add(key); choose(); };
  add(label, "bdi", words);
  legendEntries[group].set(key, {box, hidden, count: add(label, "span")});
}

// It has every type from the start, so that nothing moves under the pointer with the slider.
function makeLegend(totals) {
  const types = new Set();
  for (const group of ["types", "outcomes"]) byId(group).replaceChildren();
  legendEntries.types.clear();
  for (const {predictions, gold} of blocks.flatMap(block => block.marks)) {
    for (const type of [...predictions.map(([type]) => type), ...gold ?? []]) types.add(type);
  }
  if (isCompared) {
    for (const [outcome, {sign, hue}] of OUTCOMES) {
      addLegendEntry("outcomes", outcome, outcome === "miss" ? outcome : `${sign} ${outcome}`, hue, choices.hiddenOutcomes);
    }
    // Against gold, colours stand for outcomes and not for types.
    byId("types").classList.toggle("plain", documents.every(owner => owner.compared));
    byId("types").hidden = types.size < 2;
  }
  const count = type => totals.types.get(type) ?? 0;
  for (const type of [...types].sort((a, b) => count(b) - count(a))) {
    addLegendEntry("types", type, type || (types.size > 1 ? "no type" : "mention"), hueOf(type), choices.hiddenTypes);
  }
  if (types.size > 2) {
    byId("types").append(allOrNone);
    allOrNone.onclick = () => {
      if (choices.hiddenTypes.size) choices.hiddenTypes.clear();
      else types.forEach(type => choices.hiddenTypes.add(type));
      choose();
    };
  }
}

function showControls(totals) {
  for (const [group, entries] of Object.entries(legendEntries)) {
    for (const [key, {box, hidden, count}] of entries) {
      box.checked = !hidden.has(key);
      count.textContent = ` ${number(totals[group].get(key) ?? 0)}`;
    }
  }
  for (const [name, slider] of Object.entries(SLIDERS)) {
    const value = slider.value = choices[name];
    slider.nextElementSibling.textContent = Number(value.toFixed(2)) === value ? value.toFixed(2) : value;
  }
  for (const [name, box] of Object.entries(BOXES)) box.checked = choices[name];
  SLIDERS.singletonFrom.nextElementSibling.append(`: ${number(totals.singletons)} marked ${SINGLETON_SIGN}`);
  byId("alone").textContent = `${number(totals.singletons)} in no chain ${SINGLETON_SIGN}`;
  byId("counts").textContent = tallyInWords(totals, isCompared);
  allOrNone.textContent = choices.hiddenTypes.size ? "All" : "None";
  main.classList.toggle("joined", choices.joinLines);
}

function choose() {
  const place = placeInView();
  showControls(judgeAll());
  keepSelectionShown();
  showLists();
  drawStaleSoon();
  returnTo(place);
  rememberSoon();
}

function makeControls(totals) {
  SLIDERS.threshold.parentNode.hidden = !someMark(mark => mark.predictions.some(([, score]) => score !== null));
  SLIDERS.threshold.min = data.threshold ? 0 : firstThreshold;
  SLIDERS.singletonFrom.parentNode.hidden = !someMark(mark => mark.singleton >= 0 && !isLinked(mark.block.owner));
  byId("alone").hidden = !SLIDERS.singletonFrom.parentNode.hidden || !someMark(mark => mark.singleton >= 0);
  BOXES.joinLines.parentNode.hidden = !blocks.some(block => block.wrapped);
  BOXES.worstFirst.parentNode.hidden = !isCompared;
  for (const [name, slider] of Object.entries(SLIDERS)) {
    slider.oninput = () => { choices[name] = Math.round(100 * slider.value) / 100; choose(); };
  }
  for (const [name, box] of Object.entries(BOXES)) box.onchange = () => { choices[name] = box.checked; choose(); };
  makeLegend(totals);
}
