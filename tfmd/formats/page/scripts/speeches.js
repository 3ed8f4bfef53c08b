// Who speaks each line, and the way along one entity's speeches.

let currentSpeech = null;

// The name is drawn by the style sheet, so that it is neither found nor copied with the text.
function speakerLabel(speech) {
  const {name, entity, addressee, score} = speech, label = document.createElement("span");
  label.className = "speaker";
  label.classList.toggle("current", speech === currentSpeech);
  label.dataset.name = name || "?";
  label.title = [name ? `said by ${name}` : "speaker unknown", addressee && `to ${addressee.name}`,
                 score !== null && `score ${probability(score)}`].filter(Boolean).join(" · ");
  label.onclick = event => {
    const marks = entity ? shownMarks(entity) : [];
    if (!marks.length) return;
    event.stopPropagation();
    select(marks.findLast(mark => placeOf(mark) <= placeOf(speech)) ?? marks[0]);
    goToSpeech(speech);
  };
  return speech.label = label;
}

function showSpeeches({speeches}) {
  const at = speeches.indexOf(currentSpeech) + 1;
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
  showSpeeches(speech.entity);
  bringIntoView(speech.label);
}

// From the speech that was last shown, or else from the selected mention.
function stepSpeech(direction) {
  const speeches = selected?.entity?.speeches ?? [];
  if (!speeches.length) return;
  const here = placeOf(currentSpeech ?? selected);
  goToSpeech(direction > 0 ? speeches.find(speech => placeOf(speech) > here) ?? speeches[0]
    : speeches.findLast(speech => placeOf(speech) < here) ?? speeches.at(-1));
}
