// Keeps the words of right-to-left text in their order.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const ARABIC = /[\u0600-\u07bf\u0860-\u08ff\ufb50-\ufdff\ufe70-\ufefc]/;

// By its first word, as is usual, unless it is an English sentence that starts with a name in Hebrew.
function directionOf(text) {
  const backwards = (text.match(/\p{L}[\p{L}\p{M}]*/gu) ?? []).map(word => RIGHT_TO_LEFT.test(word));
  if (!backwards.length) return null;
  const isMostlyBackwards = 2 * backwards.filter(Boolean).length >= backwards.length;
  return backwards[0] && (backwards.at(-1) || isMostlyBackwards) ? "rtl" : "ltr";
}

function setDirection(block) {
  block.isBidirectional = RIGHT_TO_LEFT.test(block.text);
  if (!block.isBidirectional) return;
  block.element.dir = directionOf(block.text) ?? "ltr";
  const lines = new Set(block.text.split("\n").map(directionOf).filter(Boolean));
  block.element.classList.toggle("by-line", lines.size > 1 && !block.wrapped);
}

// A note in Latin letters would cut a run of Arabic in two, so it is isolated. An invisible letter
// after it, of the same direction as the mention's last, keeps it beside its mention.
function withoutDirection(note, words) {
  const last = words.match(/(\p{L})\p{M}*$/u)?.[1];
  const anchor = !last ? "" : ARABIC.test(last) ? "\u061c" : RIGHT_TO_LEFT.test(last) ? "\u200f" : "\u200e";
  return `\u2066${note}\u2069${anchor}`;
}
