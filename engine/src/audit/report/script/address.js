// The reader's place. The URL's fragment says what is listed and which event is meant, as in
// #28&show=denied&q=make. The browser's history also keeps what was open, focused and in sight.

const BLANK_VIEW = { seq: "", show: "", kind: "", q: "", page: "" };

function readView() {
  const fields = new URLSearchParams(location.hash.slice(1).replace(/^(?=\d)/, "seq="));
  const view = Object.fromEntries(Object.keys(BLANK_VIEW).map((key) => [key, fields.get(key) ?? ""]));
  if (!fields.has("call")) return view;
  const named = calls.findLast((call) => call.call_id === fields.get("call"));
  return { ...view, seq: String(named?.seq ?? "unknown") };
}

function fragmentOf(view) {
  const fields = Object.entries({ ...BLANK_VIEW, ...view }).filter(([, value]) => value !== "");
  return new URLSearchParams(fields).toString().replace(/^seq=/, "");
}

// `toggled` has the calls that the reader has opened or, after "Expand all", closed.
const place = { view: BLANK_VIEW, expandAll: false, toggled: new Set() };

const isOpen = (row) => place.expandAll !== place.toggled.has(row.id);
const setOpen = (row, open) => place.toggled[open === place.expandAll ? "delete" : "add"](row.id);

function savePlace(url = location.href) {
  const focused = document.activeElement?.closest("[id]")?.id;
  const { expandAll, toggled } = place;
  history.replaceState({ expandAll, toggled, focused, scrollY }, "", url);
}

// Changes the address, as a step that Back undoes or else in place.
function setView(view, { step }) {
  const url = `#${fragmentOf(view)}`;
  if (step && url !== location.hash) {
    savePlace();
    history.pushState(null, "", url);
  }
  savePlace(url);
  place.view = readView();
}
