// Keeps the reader's choices and place in the browser's history, for Back and for reloading.

const REMEMBERING_MILLISECONDS = 300;  // browsers refuse a page that writes its history too often
const edition = `${written.length} ${data.threshold}`;  // the file may be written anew in between
let rememberingTimer = null;

function remember() {
  rememberingTimer = null;
  try {
    history.replaceState({edition, choices, place: placeInView()}, "");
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
  addEventListener("scroll", rememberSoon);
  addEventListener("change", remember);
}
