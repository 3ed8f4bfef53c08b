// The network's window: the picture, its ties as a list, and the passages behind the chosen one.

const PASSAGE_CHARACTERS = 300;
const networkWindow = byId("network");
const [documentField, kindField, sizeField] = ["document", "kind", "size"].map(name => byId(`network-${name}`));
const tiedDocuments = documents.filter(owner => owner.network?.edges.length);
let chosenTie = null, drawnFor = null, lastRow = null;

const tieInWords = ({ends}) => ends.map(end => end.name).join(" and ");

const tieList = new List("ties", {
  namesOf: ({ends}) => ends.flatMap(end => [end.name, ...end.otherNames]),
  fillRow(row, tie) {
    row.title = tieInWords(tie);
    row.setAttribute("aria-current", tie === chosenTie);
    addParts(add(row, "span"), tie.ends.map(end => end.name), " and ");
    add(row, "span", number(tie.passages.length));
  },
  choose: chooseTie,
});

const wordsOfPassage = passage => passage.text ??= withQuotationMarks(passage);

const passageList = new List("passages", {
  namesOf: passage => [passageList.search.value && wordsOfPassage(passage)],
  fillRow(row, passage) {
    const {owner, at, source, target} = passage;
    const people = kindField.value === "speaks_to" && `${source.name} to ${target.name}`;
    addParts(add(row, "small"), [people, sectionAt(owner, at)].filter(Boolean));
    add(row, "bdi", shortened(wordsOfPassage(passage), PASSAGE_CHARACTERS));
  },
  choose: goToPassage,
});

function chooseTie(tie) {
  chosenTie?.element?.classList.remove("chosen");
  chosenTie = tie;
  tie?.element?.classList.add("chosen");
  tieList.markCurrent(tie);
  tieList.rowOf.get(tie)?.scrollIntoView({block: "nearest", container: "nearest"});
  passageList.search.value = "";
  passageList.show(tie?.passages ?? []);
}

function chooseNode(node) {
  tieList.search.value = node.name;
  tieList.show(tieList.items);
  chooseTie(tieList.matching.find(({ends}) => ends.includes(node)));
}

function pointAt(owner, at, isEnd) {
  const block = blockAt(owner, at - isEnd);
  if (block.isStale) draw(block);
  const texts = document.createTreeWalker(block.element, NodeFilter.SHOW_TEXT);
  let left = block.units(at - block.at);
  while (texts.nextNode() && left >= texts.currentNode.length + isEnd) left -= texts.currentNode.length;
  return [texts.currentNode, left];
}

// It becomes the browser's own selection, so that it can be copied.
function goToPassage({owner, at, stop}) {
  networkWindow.close();
  const range = new Range(), speech = owner.speeches.find(({turn}) => turn.at === at);
  range.setStart(...pointAt(owner, at, 0));
  range.setEnd(...pointAt(owner, stop, 1));
  const mark = marksOf(owner).find(mark => mark.at >= at && mark.look);
  if (speech) selectSpeech(speech);
  else if (mark) goTo(mark);
  (speech?.label ?? mark?.elements[0])?.focus({preventScroll: true});
  getSelection().removeAllRanges();
  getSelection().addRange(range);
  bringIntoView(range);
}

function showNetwork() {
  const ties = tiesOf(tiedDocuments[documentField.selectedIndex], kindField.value), weights = weightsOf(ties);
  const size = Math.max(sizeField.min, Math.min(sizeField.max, Number(sizeField.value)));
  sizeField.nextElementSibling.textContent = `at most, of ${number(weights.size)}`;
  drawGraph(byId("graph"), ties, new Map([...weights].slice(0, size)), {chooseTie, chooseNode});
  if (!ties.length) byId("graph").textContent = "Nobody is tied in this way.";
  const again = ties.find(({ends}) => ends.every(end => chosenTie?.ends.includes(end)));
  tieList.show(ties);
  chooseTie(again ?? ties[0]);
}

// It is left as it was, unless something has changed, so that the reader can go on to the next passage.
function openNetwork() {
  if (!tiedDocuments.length) return;
  const state = `${innerWidth} ${innerHeight} ${correctionsFile()}`;
  networkWindow.showModal();
  if (state !== drawnFor) showNetwork();
  drawnFor = state;
  (lastRow?.isConnected ? lastRow : kindField).focus();
}

function watchNetwork() {
  byId("open-network").hidden = !tiedDocuments.length;
  byId("open-network").onclick = openNetwork;
  documentField.replaceChildren(...tiedDocuments.map(({key}) => new Option(key)));
  documentField.hidden = documents.length < 2;
  if (!tiedDocuments[0]?.network.edges.some(([kind]) => kind === kindField.value)) kindField.selectedIndex = 1;
  documentField.onchange = kindField.onchange = sizeField.oninput = showNetwork;
  passageList.rows.addEventListener("focusin", ({target}) => { lastRow = target; });
  listen("resize", () => networkWindow.open && showNetwork());
}
