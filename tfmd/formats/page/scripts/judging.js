// Decides, from the reader's choices, how each mark looks, and counts as `tfmd score` does.

const OUTCOMES = new Map([
  ["hit", {sign: "✓", hue: 135}], ["miss", {sign: "missed", hue: 0}],
  ["false alarm", {sign: "✗", hue: 38}], ["wrong label", {sign: "≠", hue: 275}],
]);

const newCounts = () => ({gold: 0, predicted: 0, correct: 0});
const newTally = () => ({shown: 0, hidden: 0, singletons: 0, spans: newCounts(), labels: newCounts()});
const increase = (counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1);
const f1Of = ({gold, predicted, correct}) => correct ? 2 * correct / (gold + predicted) : 0;
const isTypeShown = type => !choices.hiddenTypes.has(type);

// Where there are chains, they decide.
function standsAlone({singleton, entity, block}) {
  return isLinked(block.owner) ? singleton >= 0 && !isChain(entity) : singleton >= choices.singletonFrom;
}

function outcomeOf(types, goldTypes) {
  if (!types.length) return goldTypes.length ? "miss" : null;
  if (!goldTypes.length) return "false alarm";
  const isWrong = goldTypes.some(Boolean) && types.some(type => type && !goldTypes.includes(type));
  return isWrong ? "wrong label" : "hit";
}

function countAgainstGold({spans, labels}, types, goldTypes) {
  spans.predicted += types.length > 0;
  spans.gold += goldTypes.length > 0;
  spans.correct += types.length > 0 && goldTypes.length > 0;
  labels.predicted += types.length;
  labels.gold += goldTypes.length;
  labels.correct += types.filter(type => goldTypes.includes(type)).length;
}

// Returns the mark's look, or null if it is not shown. A hidden type is taken out of both sides
// before they are compared. A hidden outcome still counts in the scores.
function judge(mark, totals) {
  const {compared, tally} = mark.block.owner;
  const predictions = mark.isDropped ? [] : mark.predictions;
  const found = predictions.filter(([, score]) => (score ?? 1) >= choices.threshold).map(([type]) => type);
  for (const type of found) increase(totals.types, type);
  for (const type of mark.gold ?? []) if (!found.includes(type)) increase(totals.types, type);
  const types = found.filter(isTypeShown), goldTypes = mark.gold?.filter(isTypeShown) ?? [];
  const outcome = compared ? outcomeOf(types, goldTypes) : null;
  if (outcome) increase(totals.outcomes, outcome);
  const isShown = (outcome || types.length > 0) && !choices.hiddenOutcomes.has(outcome);
  const isSingleton = types.length > 0 && standsAlone(mark);
  for (const counted of [tally, totals]) {
    if (found.length) counted[isShown && types.length ? "shown" : "hidden"]++;
    if (isShown && isSingleton) counted.singletons++;
    if (compared) countAgainstGold(counted, types, goldTypes);
  }
  return isShown ? {types, goldTypes, outcome, isSingleton} : null;
}

const sameItems = (a, b) => a.length === b.length && a.every((item, index) => item === b[index]);

function sameLook(a, b) {
  if (!a || !b) return a === b;
  return a.isSingleton === b.isSingleton && sameItems(a.types, b.types) && sameItems(a.goldTypes, b.goldTypes);
}

function judgeAll() {
  const totals = {...newTally(), types: new Map(), outcomes: new Map()};
  for (const owner of documents) owner.tally = newTally();
  for (const block of blocks) {
    for (const mark of block.marks) {
      const look = judge(mark, totals);
      if (sameLook(look, mark.look)) continue;
      mark.look = look;
      block.isStale = true;
    }
  }
  return totals;
}
