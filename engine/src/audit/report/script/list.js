// The list, as the view has it. Only one page of it is in the document, except in print.

const PAGE_SIZE = 250;

let listed = rows;
let page = 0;

function isOfKind(row, kind) {
  return kind === `tool:${row.tool}` || eventsIn(row).some(({ what }) => kind === `event:${what}`);
}

function isShown(row, show) {
  if (show === "shortened") return row.shortened;
  return !Object.hasOwn(COUNTS, show) || (row.kind === "call" && COUNTS[show].has(row));
}

// Says what is left out, in words that also go on paper.
function describeFilter({ show, kind, q }, unsearched) {
  const conditions = [
    show === "shortened" ? "with shortened text" : COUNTS[show]?.caption,
    kind && isolated(kind.replace(":", " ")),
    q.trim() && ["containing \u201c", isolated(q.trim()), "\u201d"],
  ].filter(Boolean);
  const matching = listed.filter((row) => row.kind === "call").length;
  const others = listed.length - matching;
  byId("matching").replaceChildren(...element("p", "", conditions.length > 0 && [
    "Filtered: ", joined(conditions, "; "), `. ${number(matching)} of ${counted(calls.length, "call")}`,
    others > 0 && `, and ${counted(others, "other row")}`, ". ", link("", "Show everything"),
  ]).childNodes);
  byId("skipped").replaceChildren(...element("p", "", unsearched > 0 && [
    `The search skipped shortened text in ${counted(unsearched, "row")}, which may match too. `,
    link(fragmentOf({ show: "shortened" }), "List the rows with shortened text"),
  ]).childNodes);
}

function applyFilter() {
  const { show, kind, q } = place.view;
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row) => words.every((word) => searchText(row).includes(word));
  const candidates = rows.filter((row) => isShown(row, show) && (!kind || isOfKind(row, kind)));
  listed = candidates.filter(matches);
  describeFilter(place.view, candidates.filter((row) => row.shortened && !matches(row)).length);
  if (byId("search").value !== q) byId("search").value = q;
  byId("kind").value = kind;
  for (const tile of byId("counts").children) tile.ariaPressed = tile.value === show;
}

const addressedRow = () => (place.view.seq === "" ? undefined : rowOf(Number(place.view.seq)));

function markAddressed() {
  byId("calls").querySelector(".addressed")?.classList.remove("addressed");
  byId(addressedRow()?.id)?.classList.add("addressed");
  const missing = place.view.seq !== "" && !addressedRow();
  byId("missing").textContent =
    missing ? `The address names a call or event that is not in this report, which ends at #${session.events - 1}.` : "";
}

function drawRows(shown, onPaper = false) {
  const list = document.createDocumentFragment();
  for (const row of shown) {
    const node = row.kind === "call" ? callRow(row, isOpen(row), onPaper) : untabbed(eventRow(row));
    list.append(Object.assign(node, { id: row.id }));
  }
  byId("calls").replaceChildren(shown.length > 0 ? list : element("p", "", "Nothing matches."));
  byId("expand").ariaPressed = place.expandAll;
  markAddressed();
}

const drawPage = () => drawRows(listed.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE));

function drawList() {
  applyFilter();
  const pages = Math.ceil(listed.length / PAGE_SIZE);
  const addressed = listed.indexOf(addressedRow());
  const wanted = addressed >= 0 ? addressed / PAGE_SIZE : Number(place.view.page) - 1 || 0;
  page = Math.max(0, Math.min(Math.floor(wanted), pages - 1));
  byId("page").replaceChildren(...Array.from({ length: pages }, (_, i) =>
    new Option(`Page ${i + 1}: from #${listed[i * PAGE_SIZE].seq}`)));
  byId("page").selectedIndex = page;
  byId("pages").hidden = pages < 2;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page >= pages - 1;
  drawPage();
}

function focusOn(id) {
  const node = byId(id);
  (node?.tagName === "DETAILS" ? node.firstChild : node)?.focus({ preventScroll: true });
  return node;
}

// Shows what the URL says: as the reader left it, if they have been here before.
function arrive() {
  const left = history.state;
  place.view = readView();
  const addressed = addressedRow();
  if (left) Object.assign(place, { expandAll: left.expandAll, toggled: left.toggled });
  else if (addressed) setOpen(addressed, true);
  drawList();
  if (left) {
    focusOn(left.focused);
    scrollTo(0, left.scrollY);
  } else if (addressed) {
    focusOn(addressed.id)?.scrollIntoView();
  }
  savePlace();
}

function follow(url) {
  savePlace();
  history[url === location.href ? "replaceState" : "pushState"](null, "", url);
  arrive();
}

function changeFilter(change, step = true) {
  setView({ ...place.view, seq: "", page: "", ...change }, { step });
  drawList();
}

function turnTo(index) {
  changeFilter({ page: index + 1 });
  focusOn(listed[page * PAGE_SIZE].id);
  byId("calls-title").scrollIntoView();
}

// Opening a call makes it the address.
function noteToggle(node, open) {
  const row = listed.find(({ id }) => id === node.id);
  setOpen(row, open);
  const seq = open ? row.seq : "";
  setView({ ...place.view, seq, page: open || page === 0 ? "" : page + 1 }, { step: false });
  markAddressed();
}

function listenToList() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  addEventListener("scrollend", () => savePlace());
  addEventListener("beforeprint", () => drawRows(listed, true));
  addEventListener("afterprint", drawPage);
  document.querySelector("main").addEventListener("click", (event) => {
    const anchor = event.target.closest("a");
    const row = event.target.closest("#calls summary")?.parentNode;
    if (!anchor && row) noteToggle(row, !row.open);
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(anchor.href);
  });
  // All the typing of one search is one step.
  byId("search").addEventListener("input", ({ target }) => changeFilter({ q: target.value }, !place.view.q));
  byId("kind").addEventListener("change", ({ target }) => changeFilter({ kind: target.value }));
  byId("page").addEventListener("change", ({ target }) => turnTo(target.selectedIndex));
  byId("previous").addEventListener("click", () => turnTo(page - 1));
  byId("next").addEventListener("click", () => turnTo(page + 1));
  byId("expand").addEventListener("click", () => {
    Object.assign(place, { expandAll: !place.expandAll, toggled: new Set() });
    drawPage();
    savePlace();
  });
}
