// Moves the window. A stretch of text has only an estimated height until it comes into view, so
// a jump aims again for some frames.

const AIMING_FRAMES = 8;
const header = root.querySelector("header"), footer = root.querySelector("footer");
const panel = byId("panel"), pin = byId("pin");
let aimingFrame;

const coveredAtTop = () => getComputedStyle(header).position === "sticky" ? header.offsetHeight : 0;
const stopAiming = () => cancelAnimationFrame(aimingFrame);

// Not scrollIntoView, which would also move the notebook that holds the page.
function aim(distance, frames = AIMING_FRAMES) {
  stopAiming();
  scrollBy(0, distance());
  if (frames) aimingFrame = requestAnimationFrame(() => aim(distance, frames - 1));
}

function scrollToTopOf(element, offset = 0) {
  aim(() => element.getBoundingClientRect().top - coveredAtTop() - offset);
}

function bringIntoView(element) {
  const top = coveredAtTop(), bottom = innerHeight - footer.offsetHeight, box = element.getBoundingClientRect();
  if (box.top < top || box.bottom > bottom) scrollToTopOf(element, (bottom - top) / 3);
  else stopAiming();
}

function firstStretchInView() {
  let [low, high] = [0, stretches.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (stretches[middle].element.getBoundingClientRect().bottom > 0) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The paragraph at the top of the window, and how much of it has been scrolled past.
function placeInView() {
  const top = coveredAtTop();
  if (!stretches.length || main.getBoundingClientRect().top >= top) return null;
  const near = stretches.slice(firstStretchInView()).slice(0, 2).flatMap(stretch => stretch.blocks);
  const block = near.find(({element}) => element.getBoundingClientRect().bottom > top) ?? near.at(-1);
  const box = block.element.getBoundingClientRect();
  return {block: blocks.indexOf(block), passed: (top - box.top) / (box.height || 1)};
}

function returnTo(place) {
  if (!blocks[place?.block]) return;
  aim(() => {
    const box = blocks[place.block].element.getBoundingClientRect();
    return box.top + place.passed * box.height - coveredAtTop();
  });
}

function showPin() {
  pin.hidden = !panel.classList.contains("pinned") && header.getBoundingClientRect().bottom > 0;
}

function setPinned(isPinned) {
  panel.classList.toggle("pinned", isPinned);
  pin.setAttribute("aria-pressed", isPinned);
  showPin();
}

function jumpOnKey(event) {
  const key = event.metaKey ? {ArrowUp: "Home", ArrowDown: "End"}[event.key] : event.key;
  const isTaken = event.defaultPrevented || isForTyping(event.target) || event.target.matches("[type=range], dialog *");
  if (isTaken || event.shiftKey || event.altKey || (key !== "Home" && key !== "End")) return;
  event.preventDefault();
  aim(() => key === "Home" ? -scrollY : document.documentElement.scrollHeight);
}

function watchScrolling() {
  for (const type of ["wheel", "pointerdown", "keydown"]) listen(type, stopAiming, {capture: true, passive: true});
  listen("keydown", jumpOnKey);
  pin.onclick = () => setPinned(!panel.classList.contains("pinned"));
  new IntersectionObserver(showPin).observe(header);
  const measure = () => {
    const [top, bottom] = [coveredAtTop(), footer.offsetHeight];
    for (const {style} of document.querySelectorAll("html, main, aside, #panel")) {
      style.setProperty("--header-height", `${top}px`);
      style.setProperty("--footer-height", `${bottom}px`);
    }
  };
  const sizes = new ResizeObserver(measure);
  sizes.observe(header);
  sizes.observe(footer);
  ending.signal.addEventListener("abort", () => sizes.disconnect());
  listen("resize", measure);
  measure();
}
