// The corrections that the reader has made, as a file, and the warning before they are lost.

const earlier = earlierCorrections ?? {text: data.corrections, isSaved: true};
const made = [];
let savedFile = earlier.isSaved ? correctionsFile() : null;

function correctionsFile() {
  const lines = earlier.text.trim() ? [earlier.text.trimEnd()] : [];
  let scope = /^\s*document\b/im.test(earlier.text) ? null : "*";
  for (const {document, line} of made) {
    const key = documents.length > 1 ? escaped(documents[document].key) : "*";
    if (key !== scope) lines.push(`document ${scope = key}`);
    lines.push(line);
  }
  return lines.map(line => `${line}\n`).join("");
}

const isSaved = () => correctionsFile() === savedFile;

function restoreCorrections(kept) {
  for (const correction of kept?.made ?? []) made.push({...correction, line: applyEdit(correction)});
  if (made.length) savedFile = kept.savedFile;
}

function showSaving(news = "") {
  byId("undo").hidden = !made.length;
  byId("undo").title = `Undo (Ctrl+Z): ${made.at(-1)?.line}`;
  byId("save").hidden = !made.length && isSaved();
  byId("save").textContent = made.length ? `Save ${counted(made.length, "correction")}` : "Save the corrections";
  byId("save").classList.toggle("unsaved", !isSaved());
  byId("news").textContent = news;
}

function showCorrected(owner, news) {
  const hadFocus = main.contains(document.activeElement) || document.activeElement === document.body;
  for (const block of owner.blocks) block.isStale = true;
  showSaving(news);
  makeLegend(judgeAll());
  choose();
  if (currentSpeech) selectSpeech(currentSpeech);
  else if (selected?.block.isStale) draw(selected.block);
  if (hadFocus) (currentSpeech?.label ?? selected?.elements[0])?.focus({preventScroll: true});
  remember();
}

function correct(correction) {
  made.push({...correction, line: applyEdit(correction)});
  showCorrected(documents[correction.document], made.at(-1).line);
}

function undo() {
  if (!made.length) return;
  const {document: place, line} = made.pop();
  takeBackEdit();
  showCorrected(documents[place], `Undone: ${line}`);
}

function save() {
  download("corrections.txt", savedFile = correctionsFile());
  showSaving("Give corrections.txt to tfmd with --corrections.");
  remember();
}

function watchSaving() {
  byId("undo").onclick = undo;
  byId("save").onclick = save;
  listen("beforeunload", event => { if (!isSaved()) event.preventDefault(); });
  showSaving();
}
