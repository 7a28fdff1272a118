// Draws the report from the JSON in #data. Logged text only ever becomes a text node.
"use strict";

const PAGE_SIZE = 250;
const MARK_COLUMNS = 120;

const byId = (id) => document.getElementById(id);
const { items, session, verdict, first, last } = JSON.parse(byId("data").textContent);
items.sort((a, b) => a.seq - b.seq);
const calls = items.filter((item) => "call_id" in item);
const notes = items.filter((item) => !("call_id" in item));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function inMode(node, mode) {
  node.dataset.mode = mode ?? "unknown";
  return node;
}

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const stamp = (time) => new Date(time).toJSON()?.slice(0, 19).replace("T", " ") ?? "no time";
const oneDay = stamp(first).slice(0, 10) === stamp(last).slice(0, 10);
const clock = (time) => stamp(time).slice(oneDay ? 11 : 5);
const isAllowed = (ask) => Boolean(ask.outcome?.startsWith("allowed"));
const answer = (ask) => (ask.outcome ?? "waiting") + (ask.by ? ` by ${ask.by}` : "");

const FILTERS = {
  calls: () => true,
  denied: (call) => call.denied,
  refused: (call) => call.status === "refused",
  asked: (call) => call.approvals.length > 0,
  allowed: (call) => call.approvals.some(isAllowed),
  widened: (call) => call.widened,
};

const CAPTIONS = {
  calls: "calls",
  denied: "denied by the sandbox",
  refused: "refused, never run",
  asked: "asked for approval",
  allowed: "allowed",
  widened: "could write outside",
};

// One call.

function outcomeTag(call) {
  if (call.denied) return element("span", "tag bad", "denied");
  if (call.status === "ok") return null;
  const exited = call.status === "failed" && call.exit_code;
  const text = exited ? `exit ${call.exit_code}` : call.status ?? "no result";
  return element("span", call.status === "refused" ? "tag bad" : "tag warn", text);
}

function diffBlock(diff) {
  const block = element("pre");
  let inHunk = false;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    inHunk ||= line.startsWith("@@");
    const tone = inHunk ? { "+": "good", "-": "bad", "@": "quiet" }[line[0]] : "quiet";
    block.append(element("span", tone, line || " "));
  }
  return block;
}

function changesBlock(changes) {
  const heading = ({ kind, path, uncertain, note }) =>
    `${kind} ${path}` + (uncertain ? " (perhaps by somebody else)" : "") + (note ? `: ${note}` : "");
  const block = element("div", "", changes.length === 0 && "Nothing that history covers");
  for (const change of changes) {
    block.append(element("div", "", heading(change), change.diff && diffBlock(change.diff)));
  }
  return block;
}

function factsOf(call) {
  const block = (text) => text && element("pre", "", text);
  const source = (a) => `${a.kind} #${a.seq}` + (a.by ? ` by ${a.by}` : "");
  const list = (lines, cut) => [...lines, ...(cut ? ["(the list is cut)"] : [])].join("\n");
  const facts = [
    ["Command", block(call.command)],
    ["Arguments", block(call.arguments)],
    ["Policy", (call.mode ?? "not stated") + (call.network ? `, network ${call.network}` : "") +
      (call.widened ? "; could write outside the workspace" : "")],
    ["Authority", call.authority.map(source).join(", ")],
    ...call.approvals.flatMap((ask) => [
      ["Asked for", ask.summary],
      ["Justification", ask.justification],
      ["Answer", answer(ask) + (ask.reason ? ` (${ask.reason})` : "")],
    ]),
    ["Result", [call.status ?? "none", call.code, call.exit_code !== null && `exit ${call.exit_code}`,
      call.duration_ms && `${number(call.duration_ms)} ms`, `call ${call.call_id}`,
      call.inherited && "from before the fork"].filter(Boolean).join(", ")],
    ["Denied", list(call.denials.map(({ op, path, host }) => `${op} ${path || host}`), call.denials_cut)],
    [call.changes ? "Attempted" : "Changed", list(call.changed_paths, call.changed_paths_cut)],
    ["Changed", call.changes && changesBlock(call.changes)],
    ["Diff", call.diff && !call.changes?.some(({ diff }) => diff) && diffBlock(call.diff)],
    ["Output", block(call.stdout)],
    ["Errors", block(call.stderr)],
    ["Model was told", call.notes],
  ];
  const pair = ([name, value]) => [element("dt", "", name), element("dd", "", value)];
  return element("dl", "", ...facts.filter(([, value]) => value).flatMap(pair));
}

function placeOf(item) {
  return [element("span", "seq", `#${item.seq}`), element("span", "time", clock(item.time))];
}

function callRow(call) {
  const askTag = (ask) => element("span", isAllowed(ask) ? "tag good" : "tag warn", answer(ask));
  const row = element("details", "", element("summary", "",
    ...placeOf(call), element("span", "tool", call.tool), element("code", "", call.summary),
    ...call.approvals.map(askTag), outcomeTag(call),
    inMode(element("span", "tag", call.mode ?? "mode unknown"), call.mode)));
  row.id = `call-${call.seq}`;
  const fill = () => row.open && row.children.length === 1 && row.append(factsOf(call));
  row.addEventListener("toggle", fill);
  row.open = view.expandAll || view.opened.has(row.id);
  fill();
  return row;
}

function noteRow(note) {
  return element("div", "note", ...placeOf(note), element("span", "tool", note.what),
    element("span", "text", note.text));
}

// The list. Only one page of it is in the document, except in print.

const view = { filter: "calls", rows: [], expandAll: false, opened: new Set() };

function searchText(call) {
  const values = (value) => (value instanceof Object ? Object.values(value).flatMap(values) : value);
  return (call.searchText ??= values(call).filter((v) => typeof v === "string").join("\n").toLowerCase());
}

function drawRows(rows) {
  if (!view.expandAll) {
    for (const row of byId("calls").children) view.opened[row.open ? "add" : "delete"](row.id);
  }
  const list = document.createDocumentFragment();
  for (const item of rows) list.append("call_id" in item ? callRow(item) : noteRow(item));
  byId("calls").replaceChildren(rows.length > 0 ? list : element("p", "", "No call matches."));
}

function showPage(page) {
  byId("page").selectedIndex = page;
  byId("previous").disabled = page === 0;
  byId("next").disabled = (page + 1) * PAGE_SIZE >= view.rows.length;
  drawRows(view.rows.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE));
}

function turnTo(page) {
  showPage(page);
  byId("calls-title").scrollIntoView();
}

function applyFilters() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const tool = byId("tool").value;
  const matching = calls.filter((call) => FILTERS[view.filter](call) &&
    (!tool || call.tool === tool) && words.every((word) => searchText(call).includes(word)));
  const filtered = view.filter !== "calls" || tool || words.length > 0;
  view.rows = filtered ? matching : items;
  byId("matching").textContent = filtered ? `${number(matching.length)} of ${number(calls.length)}` : "";
  for (const tile of byId("counts").children) tile.ariaPressed = tile.value === view.filter;

  const pages = [];
  for (let start = 0; start < view.rows.length; start += PAGE_SIZE) {
    const { seq, time } = view.rows[start];
    pages.push(new Option(`Page ${pages.length + 1}: from #${seq}, ${clock(time)}`));
  }
  byId("page").replaceChildren(...pages);
  byId("pages").hidden = pages.length < 2;
  showPage(0);
}

function reveal(call) {
  if (!view.rows.includes(call)) {
    view.filter = "calls";
    byId("search").value = byId("tool").value = "";
    applyFilters();
  }
  showPage(Math.floor(view.rows.indexOf(call) / PAGE_SIZE));
  const row = byId(`call-${call.seq}`);
  row.open = true;
  row.firstChild.focus();
  row.scrollIntoView();
}

// The band. A pause is shortened to ten usual ones, so that a night does not squeeze out the work.

function layOut() {
  const points = [{ time: first }, ...items, { time: last }];
  const pauses = points.slice(1).map((point, i) => Math.max(point.time - points[i].time, 1));
  const longest = 10 * [...pauses].sort((a, b) => a - b)[pauses.length >> 1];
  let width = 0;
  points.forEach((point, i) => (point.x = width += i ? Math.min(pauses[i - 1], longest) : 0));
  for (const point of points) point.x *= 100 / width;
  return points;
}

function drawMarks(lane, kind, label, marked) {
  const columns = new Map();
  for (const call of marked) {
    const column = Math.round((call.x * MARK_COLUMNS) / 100);
    if (!columns.has(column)) columns.set(column, { call, more: -1 });
    columns.get(column).more++;
  }
  for (const { call, more } of columns.values()) {
    const mark = element("button", kind);
    mark.title = `${label}: #${call.seq} ${call.summary}` + (more ? `, and ${number(more)} more` : "");
    mark.style.left = `${call.x}%`;
    mark.addEventListener("click", () => reveal(call));
    byId(lane).append(mark);
  }
}

function drawBand() {
  const points = layOut();
  const switches = notes.filter((note) => note.mode);
  switches.forEach((note, i) => {
    // A session's first mode comes with its creation.
    const from = i === 0 && !(calls[0]?.seq < note.seq) ? 0 : note.x;
    const width = (switches[i + 1]?.x ?? 100) - from;
    const span = inMode(element("div", "", width > 8 && note.mode), note.mode);
    span.title = `${note.mode} from ${stamp(note.time)}`;
    span.style.left = `${from}%`;
    span.style.width = `${width}%`;
    byId("band").append(span);
  });
  if (switches.length === 0) byId("band").append(element("div", "", "The log does not state a mode"));
  drawMarks("ask-marks", "rejected", "Not allowed", calls.filter((c) => FILTERS.asked(c) && !FILTERS.allowed(c)));
  drawMarks("ask-marks", "allowed", "Allowed", calls.filter(FILTERS.allowed));
  drawMarks("denial-marks", "denied", "Denied", calls.filter(FILTERS.denied));
  for (const x of [0, 25, 50, 75, 100]) {
    const next = Math.max(1, points.findIndex((point) => point.x >= x - 1e-6));
    const [a, b] = [points[next - 1], points[next]];
    const time = Math.round(a.time + ((b.time - a.time) * (x - a.x)) / (b.x - a.x));
    byId("axis").append(element("span", "", clock(time)));
  }
}

// The rest of the page.

function drawHeader() {
  document.title = `${session.id}: Paddock audit report`;
  byId("name").textContent = `Session ${session.id}`;
  byId("about").textContent = [
    session.workspace,
    `${stamp(first)} to ${oneDay ? clock(last) : stamp(last)} UTC`,
    session.parent && `child of ${session.parent}`,
    ...Object.entries(session.labels).map(([key, value]) => `${key}=${value}`),
    session.imported ? "imported, for reading only" : session.locked && "locked",
  ].filter(Boolean).join(" \u00b7 ");
  byId("verdict").className = verdict.ok ? "good" : "bad";
  byId("verdict").textContent = verdict.ok
    ? `\u2713 ${counted(verdict.events, "event")} verified`
    : `\u2717 ${counted(verdict.findings.length + verdict.omitted, "finding")}`;
  byId("findings").hidden = verdict.ok;
  for (const { session: where, seq, kind, message } of verdict.findings) {
    const place = seq === null ? where : `${where} #${seq}`;
    byId("findings").append(element("li", "", element("b", "", `${place}, ${kind}: `), message));
  }
  byId("head").append("Head of the chain: ", element("code", "", session.head),
    ". Long pauses are shortened in the band.");
}

function drawControls() {
  for (const [name, matches] of Object.entries(FILTERS)) {
    const count = element("strong", "", number(calls.filter(matches).length));
    const tile = element("button", "", count, CAPTIONS[name]);
    tile.value = name;
    tile.addEventListener("click", () => {
      view.filter = view.filter === name ? "calls" : name;
      applyFilters();
    });
    byId("counts").append(tile);
  }
  for (const tool of [...new Set(calls.map((call) => call.tool))].sort()) byId("tool").add(new Option(tool));
  const page = () => Math.max(byId("page").selectedIndex, 0);
  byId("search").addEventListener("input", applyFilters);
  byId("tool").addEventListener("change", applyFilters);
  byId("page").addEventListener("change", () => turnTo(page()));
  byId("previous").addEventListener("click", () => turnTo(page() - 1));
  byId("next").addEventListener("click", () => turnTo(page() + 1));
  byId("expand").addEventListener("click", () => {
    byId("expand").ariaPressed = view.expandAll = !view.expandAll;
    byId("calls").replaceChildren();
    view.opened.clear();
    showPage(page());
  });
  addEventListener("beforeprint", () => drawRows(view.rows));
  addEventListener("afterprint", () => showPage(page()));
}

drawHeader();
drawControls();
drawBand();
applyFilters();
