// Asks what is to be corrected about the selected mention, its entity or its speech.

const MOST_OPTIONS = 50;
const [correcting, verbField, wordsField, optionsField] = ["correcting", "verb", "words", "options"].map(byId);
let subject, offered;

const canCorrect = () => currentSpeech ? isLinked(currentSpeech.block.owner) : Boolean(selected?.entity);

function entityOptions(query, except) {
  const {owner, entity, turn} = subject, type = turn && !entity ? "person" : entity.type;
  const rank = other => (other.type === type || verbField.value === "speaker" && other.type === "person" ? 1e9 : 0) + other.marks.length;
  const others = [...owner.entityOf.values()].filter(other => other.marks.length && other !== except);
  const fitting = findAmong(others.sort((a, b) => rank(b) - rank(a)), query, other => [other.name, ...other.otherNames]);
  return [...fitting].slice(0, MOST_OPTIONS).map(([other, names]) => {
    const name = [...new Set([other.name, ...names])].join(", ");
    return [`${name} · ${other.type} #${other.id} · ${counted(other.marks.length, "mention")}`, {other: other.id}];
  });
}

const ifFitting = (query, words, choice) => searchFor(query)([words]) ? [[words, choice]] : [];
const wordOptions = (query, all) => all.flatMap(words => ifFitting(query, words, {words}));

function typeOptions(query) {
  const known = [...new Set([...legendEntries.types.keys(), "person", "place", "organization"])].filter(Boolean);
  const isNew = query && !known.some(type => type.toLowerCase() === query.toLowerCase());
  return [...wordOptions(query, known), ...isNew ? [[`A new type: ${query}`, {words: query}]] : []];
}

const VERBS = {
  join: {
    title: "Join it with another entity", prompt: "Find the entity", effect: "The two become one.",
    applies: ({entity}) => entity, options: query => entityOptions(query, subject.entity),
  },
  apart: {
    title: "Keep one of its names apart", prompt: "Find the name",
    effect: "The name leaves now. Its pronouns and speeches follow when tfmd applies the file.",
    applies: ({entity}) => entity?.otherNames.length,
    options: query => wordOptions(query, subject.entity.otherNames.filter(name => nameKey(name) !== nameKey(subject.entity.name)
      && usesOf(name, subject.owner).some(mark => mark.entity === subject.entity))),
  },
  rename: {
    title: "Rename it", prompt: "Its new name", effect: "Tables and the network will have this name.",
    applies: ({entity}) => entity, choice: query => query && {words: query},
  },
  type: {
    title: "Change its type", prompt: "Its type", effect: "All its mentions get this type.",
    applies: ({entity}) => entity, options: typeOptions,
  },
  drop: {title: "Drop it", effect: "All its mentions are removed.", applies: ({entity}) => entity, choice: () => ({})},
  move: {
    title: "Move only this mention to another entity", prompt: "Find the entity", effect: "The other mentions stay.",
    applies: ({mark}) => mark,
    options: query => [...entityOptions(query, subject.entity), ...ifFitting(query, "None: it stands alone", {})],
  },
  speaker: {
    title: "Set the speaker of this speech", prompt: "Find the speaker", effect: "The speech's “I” goes along.",
    applies: ({turn}) => turn, options: query => [...entityOptions(query), ...ifFitting(query, "Nobody", {})],
  },
};

const typed = () => oneLine(wordsField.value).trim();
const chosen = () => VERBS[verbField.value].choice?.(typed()) ?? offered[optionsField.selectedIndex]?.[1];

function showOptions() {
  offered = VERBS[verbField.value].options?.(typed()) ?? [];
  optionsField.replaceChildren(...offered.map(([words]) => new Option(words)));
  optionsField.selectedIndex = 0;
  byId("apply").disabled = !chosen();
}

function showVerb() {
  const {prompt, effect, options} = VERBS[verbField.value];
  Object.assign(wordsField, {hidden: !prompt, placeholder: prompt, ariaLabel: prompt});
  wordsField.value = verbField.value === "rename" ? subject.entity.name : "";
  optionsField.hidden = !options;
  byId("effect").textContent = effect;
  showOptions();
}

function openCorrecting() {
  if (!canCorrect()) return;
  const mark = currentSpeech ? undefined : selected, {owner} = (currentSpeech ?? mark).block;
  const turn = currentSpeech?.turn ?? owner.turns.find(({at, stop}) => at <= mark.at && mark.at < stop);
  subject = {owner, mark, turn, entity: mark?.entity};
  byId("subject").replaceChildren();
  addParts(byId("subject"), mark ? [mark.entity.name, `${mark.entity.type} #${mark.entity.id}`] : [quotedTurn(turn)]);
  const verbs = Object.entries(VERBS).filter(([, {applies}]) => applies(subject));
  verbField.replaceChildren(...verbs.map(([verb, {title}]) => new Option(title, verb)));
  showVerb();
  correcting.showModal();
  (verbs.length > 1 ? verbField : wordsField).focus();
}

function applyChosen() {
  const {owner, mark, turn, entity} = subject, choice = chosen();
  if (!choice) return;
  correcting.close();
  correct({verb: verbField.value, document: documents.indexOf(owner), entity: entity?.id,
           mark: marksOf(owner).indexOf(mark), turn: owner.turns.indexOf(turn), ...choice});
}

function watchCorrecting() {
  byId("correct").onclick = openCorrecting;
  byId("apply").onclick = optionsField.ondblclick = applyChosen;
  verbField.onchange = showVerb;
  wordsField.oninput = showOptions;
  correcting.onkeydown = event => {
    const move = event.target === wordsField && {ArrowDown: 1, ArrowUp: -1}[event.key];
    const isDone = event.key === "Enter" && !event.isComposing && [wordsField, optionsField].includes(event.target);
    if (move) optionsField.selectedIndex = Math.max(0, Math.min(offered.length - 1, optionsField.selectedIndex + move));
    if (isDone) applyChosen();
    if (move || isDone) event.preventDefault();
  };
}
