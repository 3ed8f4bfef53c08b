// The lists of documents and of entities beside the text.

const ROWS_AT_A_TIME = 100;
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const searchable = text => plain(text).replace(/\p{P}/gu, "");

// Returns a function that gives those of some names that hold the search's words, or null.
function searchFor(query) {
  const words = plain(query).split(/[\p{P}\s]+/u).filter(Boolean);
  return names => {
    if (!words.length) return [];
    const searched = names.map(searchable), whole = searched.findIndex(name => words.every(word => name.includes(word)));
    const places = whole < 0 ? words.map(word => searched.findIndex(name => name.includes(word))) : [whole];
    return places.includes(-1) ? null : [...new Set(places)].map(place => names[place]);
  };
}

// Those that fit, with the names that did. An entity is also found by its number, and is then first.
function findAmong(items, query, namesOf) {
  const search = searchFor(query), id = query.match(/^\s*(#?)(\d+)\s*$/);
  const numbered = id ? items.filter(item => item.id === Number(id[2])) : [];
  const others = (id?.[1] ? [] : items).map(item => [item, search(namesOf(item))]).filter(([, names]) => names);
  return new Map([...numbered.map(item => [item, []]), ...others]);
}

// A list that draws its rows as they are scrolled to, and says how many are still to come.
class List {
  constructor(id, {count, namesOf, fillRow, choose}) {
    Object.assign(this, {count, namesOf, fillRow, choose, items: [], rowOf: new Map(), section: byId(id)});
    [this.heading, this.search, this.rows] =
      [".heading", "[type=search]", ".rows"].map(selector => this.section.querySelector(selector));
    this.more = add(this.rows, "button", "", "more");
    this.more.tabIndex = -1;
    this.more.onclick = () => this.addRows();
    new IntersectionObserver(changes => changes.at(-1).isIntersecting && this.addRows(), {root: this.rows})
      .observe(this.more);
    this.heading.onclick = () => this.heading.setAttribute("aria-expanded", this.heading.ariaExpanded !== "true");
    this.search.oninput = () => this.show(this.items);
    this.search.onkeydown = event => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      const first = this.rowOf.get(this.matching[0]);
      first?.focus();
      if (event.key === "Enter") first?.click();
    };
    this.rows.onkeydown = event => this.moveFocus(event);
  }

  show(items) {
    this.items = items;
    this.matched = findAmong(items, this.search.value, this.namesOf);
    this.matching = [...this.matched.keys()];
    const [shown, all] = [this.matching.length, this.count?.() ?? items.length];
    this.heading.lastElementChild.textContent = (shown < all ? `${number(shown)} of ` : "") + number(all);
    this.rowOf.clear();
    this.rows.replaceChildren(this.more);
    this.rows.scrollTop = 0;
    this.addRows();
  }

  addRows() {
    for (const item of this.matching.slice(this.rowOf.size, this.rowOf.size + ROWS_AT_A_TIME)) {
      const row = Object.assign(document.createElement("button"), {className: "row", onclick: () => this.choose(item)});
      row.tabIndex = this.rowOf.size ? -1 : 0;
      this.fillRow(row, item, this.matched.get(item));
      this.rowOf.set(item, row);
      this.more.before(row);
    }
    const left = this.matching.length - this.rowOf.size;
    this.more.textContent = `${number(left)} more`;
    this.more.hidden = !left;
  }

  markCurrent(item) {
    this.rows.querySelector("[aria-current=true]")?.setAttribute("aria-current", false);
    this.rowOf.get(item)?.setAttribute("aria-current", true);
  }

  // The arrow keys move within the list, so that one Tab leaves it.
  moveFocus(event) {
    const row = event.target;
    if (event.key === "ArrowDown" && row.nextElementSibling === this.more) this.addRows();
    const other = {ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling}[event.key];
    if (other === undefined) return;
    event.preventDefault();
    if (!other || other === this.more) return;
    [row.tabIndex, other.tabIndex] = [-1, 0];
    other.focus();
  }
}

const documentList = new List("documents", {
  namesOf: owner => [owner.key],
  fillRow(row, {key, compared, tally}) {
    row.title = `${key}\n${tallyInWords(tally, compared)}`;
    add(row, "bdi", key);
    add(row, "span", compared ? `F1 ${percent(f1Of(tally.spans))}` : counted(tally.shown, "mention"));
  },
  choose(owner) {
    setPinned(false);
    owner.heading.focus({preventScroll: true});
    scrollToTopOf(owner.heading);
  },
});

const entityList = new List("entities", {
  count: () => entities.filter(entity => entity.marks.length).length,
  namesOf: entity => [entity.name, ...entity.otherNames, documents.length > 1 ? entity.owner.key : ""],
  fillRow(row, entity, matched) {
    const about = [`${entity.type} #${entity.id}`.trim(), ...documents.length > 1 ? [entity.owner.key] : []];
    row.title = `${namesOf(entity).join(", ")}\n${about.join(" · ")}`;
    row.style.setProperty("--hue", hueOf(entity.type, entity));
    row.setAttribute("aria-current", entity === selected?.entity);
    add(row, "span", number(entity.count), "count");
    const others = matched.filter(name => entity.otherNames.includes(name));
    add(add(row, "bdi", entity.name, "name"), "small", others.length ? ` ${others.join(", ")}` : "");
    addParts(add(row, "small", "", "type"), about);
    drawStrip(add(row, "span"), shownMarks(entity));
  },
  choose: entity => goTo(shownMarks(entity)[0]),
});

function showDocuments() {
  for (const {summary, tally, compared} of documents) summary.textContent = tallyInWords(tally, compared);
  const rank = ({compared, tally}) => compared ? f1Of(tally.spans) : 2;
  documentList.show(choices.worstFirst ? [...documents].sort((a, b) => rank(a) - rank(b)) : documents);
}

// An entity goes with its own type, even if a few of its mentions have another.
function showEntities() {
  for (const entity of entities) entity.count = shownMarks(entity).length;
  const shown = entities.filter(entity => entity.count && isTypeShown(entity.type)).sort((a, b) => b.count - a.count);
  entityList.section.style.setProperty("--count-width", `${number(shown[0]?.count ?? 0).length + 0.5}ch`);
  entityList.show(shown);
}

function showLists() {
  documentList.section.hidden = documents.length < 2;
  entityList.section.hidden = !entities.length;
  root.querySelector("aside").hidden = documentList.section.hidden && entityList.section.hidden;
  if (documents.length > 1) showDocuments();
  if (entities.length) showEntities();
}
