// The lists of documents and of entities beside the text.

const ROWS_AT_A_TIME = 100;
const searchable = text => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

// A list that draws its rows as they are scrolled to, and says how many are still to come.
class List {
  constructor(id, all, {namesOf, fillRow, choose}) {
    Object.assign(this, {all, namesOf, fillRow, choose, items: [], rowOf: new Map(), section: byId(id)});
    [this.heading, this.search, this.rows] =
      [".heading", "[type=search]", ".rows"].map(selector => this.section.querySelector(selector));
    this.more = add(this.rows, "button", "", "more");
    this.more.tabIndex = -1;
    this.more.onclick = () => this.addRows();
    new IntersectionObserver(changes => changes.at(-1).isIntersecting && this.addRows(), {root: this.rows})
      .observe(this.more);
    this.heading.onclick = () => this.heading.setAttribute("aria-expanded", this.heading.ariaExpanded !== "true");
    this.search.oninput = () => this.show(this.items);
    this.rows.onkeydown = event => this.moveFocus(event);
  }

  show(items) {
    const wanted = searchable(this.search.value.trim());
    const matches = item => (item.searched ??= searchable(this.namesOf(item).join("\n"))).includes(wanted);
    this.items = items;
    this.matching = wanted ? items.filter(matches) : items;
    const [shown, all] = [this.matching.length, this.all.length];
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
      this.fillRow(row, item);
      this.rowOf.set(item, row);
      this.more.before(row);
    }
    const left = this.matching.length - this.rowOf.size;
    this.more.textContent = `${number(left)} more`;
    this.more.hidden = !left;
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

const documentList = new List("documents", documents, {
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

const entityList = new List("entities", entities, {
  namesOf: entity => [entity.name, ...entity.otherNames, documents.length > 1 ? entity.owner.key : ""],
  fillRow(row, entity) {
    const about = [`${entity.type} #${entity.id}`.trim(), ...documents.length > 1 ? [entity.owner.key] : []];
    row.title = `${namesOf(entity).join(", ")}\n${about.join(" · ")}`;
    row.style.setProperty("--hue", hueOf(entity.type, entity));
    row.setAttribute("aria-current", entity === selected?.entity);
    add(row, "span", number(entity.count), "count");
    add(row, "bdi", entity.name, "name");
    addParts(add(row, "small", "", "type"), about);
    drawStrip(add(row, "span"), shownMarks(entity));
  },
  choose: entity => goTo(shownMarks(entity)[0]),
});

function showCurrentEntity() {
  entityList.rows.querySelector("[aria-current=true]")?.setAttribute("aria-current", false);
  entityList.rowOf.get(selected?.entity)?.setAttribute("aria-current", true);
}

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
  document.querySelector("aside").hidden = documentList.section.hidden && entityList.section.hidden;
  if (documents.length > 1) showDocuments();
  if (entities.length) showEntities();
}
