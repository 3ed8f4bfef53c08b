// Who speaks each line, and the way along one entity's speeches.

let currentSpeech = null;

const speakerName = ({speaker, name}) => speaker?.name ?? name;

function detailsOfTurn(turn) {
  const name = speakerName(turn);
  return [name ? `said by ${name}` : "speaker unknown", turn.addressee && `to ${turn.addressee.name}`,
          turn.score !== null && `score ${probability(turn.score)}`].filter(Boolean);
}

// The name is drawn by the style sheet, so that it is neither found nor copied with the text.
function speakerLabel(speech) {
  const label = Object.assign(document.createElement("span"), {className: "speaker", tabIndex: 0, role: "button"});
  label.classList.toggle("current", speech === currentSpeech);
  label.dataset.name = speakerName(speech.turn) || "?";
  label.title = label.ariaLabel = detailsOfTurn(speech.turn).join(" · ");
  speechOf.set(label, speech);
  return speech.label = label;
}

function selectSpeech(speech) {
  const marks = speech.turn.speaker ? shownMarks(speech.turn.speaker) : [];
  select(marks.findLast(mark => placeOf(mark) <= placeOf(speech)) ?? marks[0] ?? null);
  goToSpeech(speech);
}

const speechesOf = entity => entity.owner.speeches.filter(({turn}) => turn.speaker === entity);

function showSpeeches(entity) {
  const speeches = speechesOf(entity), at = speeches.indexOf(currentSpeech) + 1;
  byId("speeches").hidden = !speeches.length;
  byId("speech-position").textContent =
    at ? `speech ${number(at)} of ${number(speeches.length)}` : `${number(speeches.length)} spoken`;
}

function setCurrentSpeech(speech) {
  currentSpeech?.label?.classList.remove("current");
  currentSpeech = speech;
  speech?.label.classList.add("current");
}

function goToSpeech(speech) {
  if (speech.block.isStale) draw(speech.block);
  setPinned(false);
  setCurrentSpeech(speech);
  showFooter();
  bringIntoView(speech.label);
}

// From the speech that was last shown, or else from the selected mention.
function stepSpeech(direction) {
  const speeches = selected?.entity ? speechesOf(selected.entity) : [];
  if (!speeches.length) return;
  const here = placeOf(currentSpeech ?? selected);
  goToSpeech(direction > 0 ? speeches.find(speech => placeOf(speech) > here) ?? speeches[0]
    : speeches.findLast(speech => placeOf(speech) < here) ?? speeches.at(-1));
  if (!footer.contains(document.activeElement)) currentSpeech.label.focus({preventScroll: true});
}
