// What each correction does to the page, and its line in the file. An edit returns that line.

const undoing = [];

// Every change goes through here, so that it can be taken back.
function set(thing, values) {
  undoing.at(-1).push([thing, Object.fromEntries(Object.keys(values).map(key => [key, thing[key]]))]);
  Object.assign(thing, values);
}

function newEntity(like, name, isNamed) {
  const {owner, type} = like, id = [...owner.entityOf.keys()].reduce((a, b) => Math.max(a, b)) + 1;
  const entity = {id, name, type, isNamed, otherNames: [], pronouns: [], owner, marks: [], mayBeNamedAnew: true};
  set(owner, {entityOf: new Map(owner.entityOf).set(id, entity)});
  entities.push(entity);
  return entity;
}

// Without a target, they leave the page.
function give(marks, target) {
  const going = new Set(marks);
  for (const source of new Set(marks.map(mark => mark.entity))) {
    const staying = source.marks.filter(mark => !going.has(mark)), names = new Set(staying.map(wordingOf));
    set(source, {marks: staying, otherNames: source.otherNames.filter(name => names.has(name))});
    if (marks.some(mark => mark.wording)) set(source, {mayBeNamedAnew: !source.isRenamed});
  }
  for (const mark of marks) set(mark, {entity: target, isDropped: !target});
  if (!target) return;
  const names = [...target.otherNames, ...marks.filter(isName).map(wordingOf)].filter(name => name !== target.name);
  set(target, {marks: [...target.marks, ...marks].sort((a, b) => a.at - b.at), otherNames: [...new Set(names)]});
  if (marks.some(mark => mark.wording)) set(target, {mayBeNamedAnew: !target.isRenamed});
}

function merge(source, target) {
  give(source.marks, target);
  set(source, {joinedTo: target, isDropped: !target});
  if (target) set(target, {pronouns: [...new Set([...target.pronouns, ...source.pronouns])]});
  for (const turn of source.owner.turns) {
    for (const role of ["speaker", "addressee"]) if (turn[role] === source) set(turn, {[role]: target, isCorrected: true});
  }
}

function giveAlone(mark, target) {
  if (mark.entity === target) return;
  const taker = target ?? newEntity(mark.entity, wordingOf(mark) ?? quoted(mark), isName(mark));
  if (mark.entity.marks.length === 1) merge(mark.entity, taker);
  else give([mark], taker);
  set(mark, {link: 1});
}

function spokenPronouns(turn, words, entity) {
  const isWithin = mark => turn.at <= mark.at && mark.at < turn.stop;
  return marksOf(turn.owner).filter(mark => isWithin(mark) && mark.entity && words.test(quoted(mark)))
    .filter(mark => !entity || mark.entity === entity);
}

const EDITS = {
  join({entity, other}) {
    const names = one => (one.isRenamed ? 1e9 : 0) + one.marks.filter(isName).length;
    const [target, source] = names(entity) > names(other) ? [entity, other] : [other, entity];
    const line = `join ${[target, source].map(one => entityInWords(one, {exclusive: true})).join(" | ")}`;
    merge(source, target);
    return line;
  },
  apart({entity, words}) {
    const leaving = usesOf(words, entity.owner).filter(mark => mark.entity === entity);
    const line = `apart ${entityInWords(entity, {without: leaving})} | ${escaped(words)}`;
    const elsewhere = entitiesCalled(words, entity.owner).find(other => other !== entity);
    give(leaving, elsewhere ?? newEntity(entity, words, true));
    return line;
  },
  move({mark, other}) {
    const line = `move ${placeInWords(mark)} | ${other ? entityInWords(other) : "?"}`;
    giveAlone(mark, other);
    return line;
  },
  rename({entity, words}) {
    const line = `rename ${entityInWords(entity)} | ${escaped(words)}`;
    const otherNames = [...entity.isNamed ? [entity.name] : [], ...entity.otherNames].filter(name => name !== words);
    set(entity, {name: words, otherNames, isNamed: true, isRenamed: true, mayBeNamedAnew: false});
    return line;
  },
  type({entity, words}) {
    const line = `type ${entityInWords(entity, {exclusive: true})} | ${escaped(words)}`;
    for (const mark of entity.marks) set(mark, {predictions: [[words, mark.predictions[0][1]]]});
    set(entity, {type: words, isRetyped: true, mayBeNamedAnew: !entity.isRenamed});
    return line;
  },
  drop({entity}) {
    const line = `drop ${entityInWords(entity, {exclusive: true})}`;
    merge(entity, undefined);
    return line;
  },
  speaker({turn, other}) {
    const line = `speaker ${turnInWords(turn)} | ${other ? entityInWords(other) : "?"}`;
    const addressee = other && other === turn.addressee ? turn.speaker : turn.addressee;
    const firsts = spokenPronouns(turn, /^(i|me|my|mine|myself)$/i, turn.speaker);
    const seconds = addressee === turn.addressee ? [] : spokenPronouns(turn, /^your?(s|self)?$/i, turn.addressee);
    for (const [marks, taker] of [[firsts, other], [seconds, addressee]]) {
      if (marks.length) give(marks, taker ?? newEntity(marks[0].entity, quoted(marks[0]), false));
    }
    for (const mark of firsts) set(mark, {link: 1});
    set(turn, {speaker: other, addressee, name: null, score: other ? 1 : null, isCorrected: true});
    return line;
  },
};

// A correction holds only numbers and words, so that the browser's history can keep it.
function applyEdit({verb, document, entity, other, mark, turn, words}) {
  const owner = documents[document], [first, second] = [entity, other].map(id => owner.entityOf.get(id));
  undoing.push([]);
  return EDITS[verb]({entity: first, other: second, mark: marksOf(owner)[mark], turn: owner.turns[turn], words});
}

function takeBackEdit() {
  for (const [thing, values] of undoing.pop().reverse()) Object.assign(thing, values);
}
