// Fills #page from what html.py wrote. The server's page does that anew for each result, and then
// hands on the corrections that the reader has made.

function showPage(written, earlierCorrections) {
const root = document.getElementById("page"), ending = new AbortController();
root.replaceChildren(document.getElementById("parts").content.cloneNode(true));
/*scripts/elements.js*/
/*scripts/data.js*/
/*scripts/judging.js*/
/*scripts/wording.js*/
/*scripts/text/direction.js*/
/*scripts/text/drawing.js*/
/*scripts/text/scrolling.js*/
/*scripts/text/selection.js*/
/*scripts/text/speeches.js*/
/*scripts/text/keys.js*/
/*scripts/strip.js*/
/*scripts/lists.js*/
/*scripts/controls.js*/
/*scripts/corrections/lines.js*/
/*scripts/corrections/edits.js*/
/*scripts/corrections/saving.js*/
/*scripts/corrections/dialog.js*/
/*scripts/network/ties.js*/
/*scripts/network/graph.js*/
/*scripts/network/dialog.js*/
/*scripts/history.js*/
/*scripts/start.js*/
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], {type: "application/octet-stream"}));
  Object.assign(document.createElement("a"), {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
