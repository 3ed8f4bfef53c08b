// The network that network.py found, as the reader's corrections have left it.

function successor(entity) {
  return entity.joinedTo ? successor(entity.joinedTo) : entity;
}

// A tie holds both directions. A transcript's speaker whom nothing mentions is no entity.
function tiesOf(owner, kind) {
  const nodes = new Map(owner.network.nodes.map(([id, name]) => {
    const entity = owner.entityOf.get(id);
    return [id, entity && id < owner.firstFreeId ? successor(entity) : {id, name, otherNames: [], marks: []}];
  }));
  const known = new Set(nodes.values()), ties = new Map();
  const isPerson = ({type}) => /^per(son)?$/i.test(type);
  const isNode = one => one && !one.isDropped && (one.isRetyped ? isPerson(one) : known.has(one) || one.isNamed && isPerson(one));
  function tie(source, target, at, stop) {
    if (source === target || !isNode(source) || !isNode(target)) return;
    const ends = source.id < target.id ? [source, target] : [target, source], key = `${ends[0].id} ${ends[1].id}`;
    if (!ties.has(key)) ties.set(key, {ends, passages: new Map()});
    ties.get(key).passages.set(at, {owner, at, stop, source, target});
  }
  const corrected = kind === "speaks_to" ? owner.turns.filter(turn => turn.isCorrected) : [];
  const replaced = new Set(corrected.map(turn => turn.at));
  for (const [, source, target, passages] of owner.network.edges.filter(edge => edge[0] === kind)) {
    for (const [at, stop] of passages) if (!replaced.has(at)) tie(nodes.get(source), nodes.get(target), at, stop);
  }
  for (const {speaker, addressee, at, stop} of corrected) tie(speaker, addressee, at, stop);
  return [...ties.values()].map(({ends, passages}) => ({ends, passages: [...passages.values()].sort((a, b) => a.at - b.at)}))
    .sort((a, b) => b.passages.length - a.passages.length);
}

// Each node with the weight of all its ties, the heaviest first.
function weightsOf(ties) {
  const weights = new Map();
  for (const {ends, passages} of ties) for (const end of ends) weights.set(end, (weights.get(end) ?? 0) + passages.length);
  return new Map([...weights].sort((a, b) => b[1] - a[1]));
}
