// The head of the page, which says how far the rest can be trusted, and the start of everything.

const FINDINGS_AT_THE_TOP = 5;

// Only the whole of a session that ran in this store gets the green one.
function drawBadge() {
  const findings = counted(verdict.findings.length + verdict.omitted, "finding");
  const limits = [session.imported && "Imported", laterEvents > 0 && `Cut at #${session.events - 1}`];
  const [tone, text] = !verdict.ok ? ["bad", `\u2717 Cannot be trusted: ${findings}`]
    : limits.some(Boolean) ? ["warn", limits.filter(Boolean).join(" \u00b7 ")]
    : ["good", `\u2713 ${counted(verdict.events, "event")} verified`];
  Object.assign(byId("verdict"), { className: tone, textContent: text });
}

function findingItem(finding) {
  const { session: where, seq, call, kind, message } = finding;
  const event = isPlaced(finding) ? link(seq) : [where, seq !== null && ` #${seq}`];
  const itsCall = callAt.has(call) && call !== seq && [" of the call ", link(call)];
  return element("li", "", event, itsCall, ", ", element("b", "", kind), `: ${message}`);
}

function distrust() {
  const top = verdict.findings.filter((finding, i) => i < FINDINGS_AT_THE_TOP || !isPlaced(finding));
  const rest = verdict.findings.length - top.length;
  const list = element("ul", "", top.map(findingItem),
    rest > 0 && element("li", "", link(fragmentOf({ kind: "event:finding" }), `${number(rest)} more`),
      ", each in its place below"),
    verdict.omitted > 0 && element("li", "", `${number(verdict.omitted)} more that are not listed`));
  list.id = "findings";
  return element("div", "bad", element("b", "", "This log cannot be trusted."),
    " It fails verification, so anything on this page may be false, marked or not.", list);
}

function drawCautions() {
  const caution = (title, text) => element("p", "warn", element("b", "", title), text);
  const checked = verdict.ok ? `Its ${counted(verdict.events, "event")} agree with each other. ` : "";
  byId("cautions").append(...[
    !verdict.ok && distrust(),
    laterEvents > 0 && caution("This is only a part of the session. ",
      `It shows how things stood at #${session.events - 1}, and neither shows nor checks the ` +
      `${counted(laterEvents, "event")} after that.`),
    session.imported && caution("This session did not run here. ",
      `${checked}This store vouches only that the log has not changed since its import.`),
  ].filter(Boolean));
}

function drawHeader() {
  document.title = `${verdict.ok ? "" : "Cannot be trusted: "}${session.id}: Paddock audit report`;
  byId("name").textContent = `Session ${session.id}`;
  byId("about").append(element("span", "", joined([
    session.workspace && inShellOrder(session.workspace),
    `${stamp(first)} to ${oneDay ? clock(last) : stamp(last)} UTC`,
    session.parent && `child of ${session.parent}`,
    ...Object.entries(session.labels).map(([key, value]) => [`${key}=`, isolated(value)]),
    !session.imported && session.locked && "locked",
  ], " \u00b7 ")));
  byId("head").append("Head of the chain: ", element("code", "", session.head),
    ". Only a checkpoint shows that the chain was not cut or rewritten as a whole.",
    " Long pauses are shortened in the band.");
}

function drawCounts() {
  for (const [name, { caption, has }] of Object.entries(COUNTS)) {
    const count = calls.filter(has).length;
    // A session may reach the network without the proxy, so a zero here would mislead.
    if (name === "connected" && count === 0) continue;
    const tile = element("button", "", element("strong", "", number(count)), caption);
    Object.assign(tile, { id: `count-${name}`, value: name });
    tile.addEventListener("click", () => changeFilter({ show: place.view.show === name ? "" : name }));
    byId("counts").append(tile);
  }
}

function drawKinds() {
  const events = rows.flatMap(eventsIn).map(({ what }) => what);
  const groups = [["Tools", "tool", calls.map(({ tool }) => tool)], ["Events", "event", events]];
  for (const [label, prefix, names] of groups) {
    const options = [...new Set(names)].sort().map((name) => new Option(name, `${prefix}:${name}`));
    byId("kind").append(Object.assign(element("optgroup", "", options), { label }));
  }
}

function listenForSearch() {
  const toSearch = (event) => {
    event.preventDefault();
    byId("search").focus();
  };
  byId("skip").addEventListener("click", toSearch);
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== byId("search")) toSearch(event);
  });
}

drawHeader();
drawBadge();
drawCautions();
drawCounts();
drawKinds();
drawBand();
listenForSearch();
listenToList();
arrive();
