// What html.py wrote, as objects that know each other, and what the reader has chosen.

const written = byId("data").textContent;
const data = JSON.parse(written);
const documents = [], blocks = [], entities = [];
const choices = {
  threshold: data.threshold, singletonFrom: 0.5, joinLines: true, worstFirst: false,
  hiddenTypes: new Set(), hiddenOutcomes: new Set(),
};

// Python counts characters, and JavaScript counts an emoji as two.
function unitsBefore(text) {
  if (!/[\ud800-\udbff]/.test(text)) return characters => characters;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return characters => units[characters];
}

function readBlock({text, marks, wrapped, speeches = []}, owner, entityOf) {
  const units = unitsBefore(text);
  // Browsers break a line only at a line feed.
  const block = {text: text.replace(/\r(?!\n)|[\v\f\x85\u2028\u2029]/g, "\n"), wrapped, owner, offset: owner.length};
  block.marks = marks.map(([start, end, predictions, gold, kind, entityId, singleton]) => {
    const entity = entityOf.get(entityId);
    const mark = {block, start: units(start), end: units(end), predictions, gold, kind, entity, singleton,
                  look: null, elements: []};
    entity?.marks.push(mark);
    return mark;
  });
  block.speeches = speeches.map(([start, name, entityId, addresseeId, score]) => {
    const [entity, addressee] = [entityOf.get(entityId), entityOf.get(addresseeId)];
    const speech = {block, start: units(start), name, entity, addressee, score};
    entity?.speeches.push(speech);
    return speech;
  });
  owner.length += text.length;
  return block;
}

for (const record of data.documents) {
  const owner = {key: record.key, compared: record.compared, length: 0}, entityOf = new Map();
  for (const [id, name, type, otherNames, pronouns] of record.entities) {
    const entity = {id, name, type, otherNames, pronouns, owner, marks: [], speeches: []};
    entityOf.set(id, entity);
    entities.push(entity);
  }
  owner.blocks = record.blocks.map(block => readBlock(block, owner, entityOf));
  owner.blocks.forEach(block => blocks.push(block));
  documents.push(owner);
}
delete data.documents;
for (const entity of entities) entity.isChain = entity.marks.length > 1;

const someMark = test => blocks.some(block => block.marks.some(test));
const shownMarks = entity => entity.marks.filter(mark => mark.look);
