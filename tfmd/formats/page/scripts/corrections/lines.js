// Puts an entity, a mention or a turn into the words of a corrections file, as finding.py reads them.

const CONTEXT_WORDS = 4, TURN_WORDS = 8;
const escaped = text => oneLine(text).replace(/[\\|[\]@]/g, "\\$&");
const wordingOf = ({wording, block, start, end}) => wording && (wording[1] ?? block.written.slice(start, end));
const isName = mark => mark.wording?.[0] === 1;

function nameKey(name) {
  const bare = name.normalize("NFKC").toLowerCase().replace(/^the\s+(?=\S)/, "");
  return bare.replace(/[\s_."'`“”‘’„‚«»‹›\-‐‑–—\xad]/g, "") || bare;
}

function usesOf(name, owner) {
  const key = nameKey(name);
  return marksOf(owner).filter(mark => mark.entity && mark.wording && (mark.key ??= nameKey(wordingOf(mark))) === key);
}

// The words around it are for the reader, and the number tells it from the same words elsewhere.
function placeInWords({block: {written: text}, start, end, at}) {
  const before = oneLine(text.slice(0, start)).split(" ").slice(-CONTEXT_WORDS - 1).join(" ");
  const after = oneLine(text.slice(end)).split(" ").slice(0, CONTEXT_WORDS + 1).join(" ");
  return `${escaped(before)}[${escaped(text.slice(start, end))}]${escaped(after)}`.trim() + ` @${at}`;
}

function turnInWords({owner, at, stop}) {
  const words = oneLine(textBetween(owner, at, stop)).trim().split(" ");
  return `${escaped(words.slice(0, TURN_WORDS).join(" "))} @${at}`;
}

const entitiesCalled = (name, owner) =>
  [...owner.entityOf.values()].filter(entity => entity.marks.length && nameKey(entity.name) === nameKey(name));

// By its name, which outlasts a change of model best, unless that could mean another entity too.
// Some lines take in every use of a name, and need it to be `exclusive`.
function entityInWords(entity, {exclusive = false, without = []} = {}) {
  const uses = usesOf(entity.name, entity.owner), own = uses.filter(mark => mark.entity === entity);
  const rivals = uses.length - own.length, marks = entity.marks.filter(mark => !without.includes(mark));
  const isCalled = !entity.mayBeNamedAnew || 2 * own.filter(isName).length > entity.marks.filter(isName).length;
  const isAlone = !rivals && entitiesCalled(entity.name, entity.owner).length === 1;
  const isKnown = (own.length || entity.isRenamed) && entity.name !== "?" && isCalled;
  if (isKnown && (isAlone || (!exclusive && own.length > rivals))) return escaped(entity.name);
  return placeInWords(own[0] ?? marks.find(isName) ?? marks.find(mark => mark.wording) ?? marks[0]);
}
