// What record.py wrote, as objects that know each other, and what the reader has chosen.
// `start` and `end` count UTF-16 units in a block. `at` counts characters in a document, as Python does.

const data = JSON.parse(written);
const documents = [], blocks = [], entities = [];

// Python counts characters, and JavaScript counts an emoji as two.
function unitsBefore(text) {
  if (!/[\ud800-\udbff]/.test(text)) return characters => characters;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return characters => units[characters];
}

function readBlock({text, marks, wrapped, speeches = []}, owner, entityOf) {
  const units = unitsBefore(text), at = owner.length;
  // Browsers break a line only at a line feed.
  const block = {text: text.replace(/\r(?!\n)|[\v\f\x85\u2028\u2029]/g, "\n"), written: text, wrapped, owner, at, units};
  block.marks = marks.map(([start, end, predictions, gold, kind, entityId, link, wording, singleton]) => {
    const entity = entityOf.get(entityId);
    const mark = {block, at: at + start, start: units(start), end: units(end), predictions, gold, kind, entity,
                  link, wording, singleton, look: null, elements: []};
    entity?.marks.push(mark);
    return mark;
  });
  block.speeches = speeches.map(([start, turn]) => ({block, at: at + start, start: units(start), turn: owner.turns[turn]}));
  owner.length += [...text].length;
  return block;
}

for (const {key, compared, sections, network, ...record} of data.documents) {
  const firstFreeId = record.entities.reduce((free, [id]) => Math.max(free, id + 1), 0);
  const entityOf = new Map(), owner = {key, compared, sections, network, entityOf, firstFreeId, length: 0};
  for (const [id, name, type, otherNames, pronouns, isNamed] of record.entities) {
    const entity = {id, name, type, otherNames, pronouns, isNamed, owner, marks: []};
    entityOf.set(id, entity);
    entities.push(entity);
  }
  owner.turns = record.turns.map(([at, stop, name, speaker, addressee, score]) => (
    {owner, at, stop, name, speaker: entityOf.get(speaker), addressee: entityOf.get(addressee), score}));
  owner.blocks = record.blocks.map(block => readBlock(block, owner, entityOf));
  owner.blocks.forEach(block => blocks.push(block));
  owner.speeches = owner.blocks.flatMap(block => block.speeches);
  documents.push(owner);
}
delete data.documents;

const someMark = test => blocks.some(block => block.marks.some(test));
const marksOf = owner => owner.blocks.flatMap(block => block.marks);
const shownMarks = entity => entity.marks.filter(mark => mark.look);
const isChain = entity => entity?.marks.length > 1;
const isLinked = owner => owner.entityOf.size > 0;
const blockAt = (owner, at) => owner.blocks.findLast(block => block.at <= at);
const sectionAt = (owner, at) => owner.sections.findLast(([start]) => start <= at)?.[1];

function textBetween(owner, from, to) {
  const first = blockAt(owner, from).at, parts = owner.blocks.filter(block => block.at >= first && block.at < to);
  return parts.map(({written, units, at}) => written.slice(units(Math.max(0, from - at)), units(to - at))).join("");
}

function withQuotationMarks({owner, at, stop}) {
  const markAt = place => place < 0 ? "" : textBetween(owner, place, place + 1).replace(/\P{Quotation_Mark}/gu, "");
  return markAt(at - 1) + textBetween(owner, at, stop) + markAt(stop);
}

// A file does not say which threshold made it, but it has no mention below that.
function lowestScore() {
  const scores = blocks.flatMap(block => block.marks).flatMap(mark => mark.predictions).map(([, score]) => score ?? 1);
  return Math.floor(100 * scores.reduce((a, b) => Math.min(a, b), 1) + 1e-9) / 100;
}

const firstThreshold = data.threshold || lowestScore();
const choices = {
  threshold: firstThreshold, singletonFrom: 0.5, joinLines: true, worstFirst: false,
  hiddenTypes: new Set(), hiddenOutcomes: new Set(),
};
