// Puts marks, entities and counts into words.

const SINGLETON_SIGN = "○", DOUBTFUL_LINK = 0.5;
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const listed = types => types.filter(Boolean).join(", ");
const oneLine = text => text.replace(/\s+/g, " ");
function shortened(text, most) {
  const characters = Array.from(oneLine(text));
  return characters.slice(0, most).join("") + (characters.length > most ? "…" : "");
}
// Cut like the data, so that a score never reads as being over a threshold that it is under.
const probability = value => Math.floor(Math.round(value * 1e6) / 1000) / 1000;
const areBothSidesLabelled =
  someMark(mark => mark.gold?.some(Boolean)) && someMark(mark => mark.predictions.some(([type]) => type));

// Python, and so `tfmd score`, rounds an exact tie to the even digit.
function percent(fraction) {
  const value = 100 * fraction, lower = Math.floor(100 * value);
  return (Number.isInteger(8 * value) && lower % 2 === 0 ? lower / 100 : value).toFixed(2);
}

function scoresInWords({spans, labels}) {
  const share = whole => percent(spans.correct ? spans.correct / whole : 0);
  return `spans: recall ${share(spans.gold)}, precision ${share(spans.predicted)}, F1 ${percent(f1Of(spans))}`
    + (areBothSidesLabelled ? ` · with labels: F1 ${percent(f1Of(labels))}` : "");
}

function tallyInWords(tally, compared) {
  const mentions = (tally.hidden ? `${number(tally.shown)} of ` : "") + counted(tally.shown + tally.hidden, "mention");
  return compared ? `${mentions} · ${scoresInWords(tally)}` : mentions;
}

// What stands beside a mention in the text.
function noteOf({look: {types, goldTypes, outcome, isSingleton}, entity, link}) {
  const sign = OUTCOMES.get(outcome)?.sign;
  const words = outcome === "wrong label" ? [listed(types), sign, listed(goldTypes)]
    : [sign, listed(outcome === "miss" ? goldTypes : types)];
  const numbered = isChain(entity) && `#${entity.id}${(link ?? 1) < DOUBTFUL_LINK ? "?" : ""}`;
  return [...words, numbered, isSingleton && SINGLETON_SIGN].filter(Boolean).join(" ");
}

// All that is known of a mention. A miss may have a score too, which is under the threshold.
function detailsOf({look, predictions, gold, kind, entity, link, singleton, block, at}) {
  const goldTypes = listed(gold ?? []);
  return [
    look.outcome,
    ...predictions.flatMap(([type, score]) => [type, score !== null && `score ${probability(score)}`]),
    kind,
    singleton >= 0 && `singleton ${probability(singleton)}`,
    isChain(entity) && `entity #${entity.id}: ${entity.name}`,
    isChain(entity) && typeof link === "number" && `link ${probability(link)}`,
    sectionAt(block.owner, at),
    goldTypes && `gold: ${goldTypes}`,
  ].filter(Boolean);
}

const namesOf = entity => [...new Set([entity.name, ...entity.otherNames, ...entity.pronouns])];
