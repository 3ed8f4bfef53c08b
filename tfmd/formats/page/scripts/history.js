// Keeps the reader's choices, corrections and place in the browser's history, for Back and for reloading.

const REMEMBERING_MILLISECONDS = 300;  // browsers refuse a page that writes its history too often
const edition = checksum(written);  // the file may be written anew in between
let rememberingTimer = null;

function checksum(text) {
  let sum = 0;
  for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
  return sum;
}

function remember() {
  rememberingTimer = null;
  try {
    history.replaceState({edition, choices, place: placeInView(), corrections: {made, savedFile}}, "");
  } catch {
    // A sandboxed frame may have no history to write. It then starts afresh.
  }
}

function rememberSoon() {
  rememberingTimer ??= setTimeout(remember, REMEMBERING_MILLISECONDS);
}

const remembered = history.state?.edition === edition ? history.state : {};

function watchHistory() {
  returnTo(remembered.place);
  // In a frame, the setting would be the host page's too.
  if (window === window.top) history.scrollRestoration = "manual";
  listen("scroll", rememberSoon);
  listen("change", remember);
}
