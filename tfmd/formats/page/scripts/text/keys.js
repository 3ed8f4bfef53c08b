// The keys, and the way between the controls and the text.

let lastControl = null;

const isReachable = element => element?.isConnected && element.tabIndex >= 0 && element.checkVisibility();
const controls = () => [...root.querySelectorAll(":is(#panel, footer) :is(input, button)")].filter(isReachable);

// Tab would otherwise go to the book's first mention, wherever the reader is.
function enterText() {
  setPinned(false);
  const [top, bottom] = [coveredAtTop(), innerHeight - footer.offsetHeight];
  const topOf = element => element.getBoundingClientRect().top;
  const last = currentSpeech?.label ?? lastSelected?.elements[0];
  if (last?.isConnected && topOf(last) >= top && topOf(last) < bottom) return last.focus({preventScroll: true});
  for (const stretch of stretches.slice(firstStretchInView())) {
    for (const block of stretch.blocks) if (block.isStale) draw(block);
    const first = [...stretch.element.querySelectorAll("[tabindex='0']")].find(element => topOf(element) >= top);
    if (first) return first.focus({preventScroll: true});
  }
  [...main.querySelectorAll("[tabindex='0']")].at(-1)?.focus({preventScroll: true});
}

// Where they have scrolled away, they come to the reader, who would otherwise lose their place.
function fetchControls() {
  if (panel.getBoundingClientRect().top < 0 && getComputedStyle(pin).display !== "none") setPinned(true);
}

function leaveText() {
  const wasInControls = panel.contains(document.activeElement);
  select(null);
  if (wasInControls) return setPinned(false);
  fetchControls();
  (isReachable(lastControl) ? lastControl : controls()[0])?.focus({preventScroll: true});
}

function onKey(event) {
  const {target, ctrlKey, metaKey, altKey, shiftKey} = event;
  if (event.defaultPrevented || altKey || root.querySelector("dialog[open]")) return;
  if (event.key === "Tab" && !main.contains(target)) fetchControls();
  if (isForTyping(target)) return;
  const actions = ctrlKey || metaKey ? {z: shiftKey ? null : undo} : {
    escape: leaveText, n: () => step(1), p: () => step(-1), s: () => stepSpeech(shiftKey ? -1 : 1),
    c: openCorrecting, w: openNetwork,
  };
  const action = actions[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

function watchKeys() {
  listen("keydown", onKey);
  byId("entrance").onfocus = ({relatedTarget}) => {
    if (main.contains(relatedTarget)) controls().at(-1)?.focus({preventScroll: true});
    else enterText();
  };
  panel.addEventListener("focusin", ({target}) => { lastControl = target; });
  for (const button of root.querySelectorAll(".dismiss")) button.onclick = () => button.closest("dialog").close();
}
