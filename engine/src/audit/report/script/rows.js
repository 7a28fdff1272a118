// The elements of the list: a call, with the facts that it expands to, and the other rows.

// The Tab key stops at a row once. An open call has its links again.
const untabbed = (node) => Object.assign(node, { tabIndex: -1 });

function placeOf(item) {
  return [
    untabbed(link(item.seq, undefined, "seq")),
    element("span", "time" in item ? "time" : "time unknown", clock(item.time ?? first)),
    element("bdi", "tool", item.tool ?? item.what),
  ];
}

function eventRow(item) {
  const text = item.kind === "message"
    ? element("div", "text", item.by && element("span", "quiet", isolated(item.by)), prose(item.text))
    : element("div", "text", item.call === undefined ? item.text : item.text.replace(/^#\d+ /, ""),
      item.kind === "finding" && item.call !== undefined && [" (call ", link(item.call), ")"],
      prose(item.details, "pre"));
  const row = element("div", `row ${item.kind}`, placeOf(item), text);
  if (item.what === "user" || item.what === "turn") row.classList.add(item.what);
  return row;
}

// A call's facts. Each is a name and its content, and is left out if that is empty.

function listOf(lines, cut) {
  const note = cut && element("div", "quiet", "The log's list is cut: there were more.");
  return [lines.map((line) => element("div", "", line)), note];
}

function requestFacts(call) {
  const said = call.said !== undefined && rowAt.get(call.said).text;
  const block = (text) => text && element("pre", "", inShellOrder(text));
  return [
    ["User last said", said &&
      [isolated(said.length > 300 ? `${said.slice(0, 300)}\u2026` : said), " ", link(call.said)]],
    ["Command", block(call.command)],
    ["Arguments", block(call.arguments)],
    ["Retry of", call.retry_of !== null && [link(call.retry_of), ", which was denied"]],
    ["Retried as", joined(call.retries.map((seq) => [link(seq), ` (${callAt.get(seq).label})`]), ", ")],
  ];
}

function policyFacts(call) {
  const stated = (call.mode ?? "not stated") + (call.network ? `, network ${call.network}` : "");
  const source = ({ kind, seq, by }) => [`${kind} `, link(seq), by && [" by ", isolated(by)]];
  return [
    [call.ran_under ? "Ran under" : "Policy then",
      [call.ran_under ?? stated, call.widened && "; could write outside the workspace"]],
    ["Authority", joined(call.authority.map(source), ", ")],
    ...call.approvals.flatMap((ask) => [
      ["Asked for", inShellOrder(ask.summary)],
      ["Justification", prose(ask.justification)],
      ["Answer", ask.answer],
      ["Reason", prose(ask.reason)],
    ]),
  ];
}

function changeFacts(call) {
  const change = ({ kind, path, uncertain, note, diff }) => element("div", "",
    `${kind} `, inShellOrder(path), uncertain && " (perhaps by somebody else)", note && `: ${note}`,
    diff && diffBlock(diff));
  const confirmed = new Set(call.changes?.map(({ path }) => path));
  const tried = call.changed_paths.filter((path) => !confirmed.has(path));
  const fate = call.ran_under || session.imported ? "The log does not show it applied." : "Not applied.";
  return [
    ["Denied", listOf(call.denials.map(({ op, path, host }) => [`${op} `, inShellOrder(path ?? host ?? "")]),
      call.denials_cut)],
    ["Changed", call.changes && (call.changes.length ? call.changes.map(change) : "Nothing that history covers")],
    [call.paths_certain && !call.changes ? "Changed" : "Tried to change",
      listOf(tried.map(inShellOrder), call.changed_paths_cut)],
    ["Diff", call.diff && !call.changes?.some(({ diff }) => diff) && diffBlock(call.diff)],
    ["Proposed change", call.proposed_diff &&
      [element("b", "", fate), diffBlock(call.proposed_diff, "proposed")]],
  ];
}

function resultFacts(call) {
  return [
    ["Reached", listOf(call.connections)],
    ["Output", prose(call.stdout, "pre")],
    ["Errors", prose(call.stderr, "pre")],
    ["Not logged", call.truncated && "The log has only a part of the output."],
    [call.job_status ? "Notes" : "Model was told", prose(call.notes)],
    ["Events", call.steps.map(eventRow)],
    ["Trace", call.traceparent && element("code", "", call.traceparent)],
    ["Address", [link(call.seq), ", call id ", isolated(call.call_id),
      call.inherited && ", from before the fork"]],
  ];
}

function factsOf(call) {
  const finding = ({ seq, text }) => element("div", "bad", link(seq), ` ${text}`);
  const ending = [call.code, call.exit_code !== null && `exit ${call.exit_code}`,
    call.duration_ms && `${number(call.duration_ms)} ms`].filter(Boolean).join(", ");
  const facts = [
    ["Do not trust", call.findings.map(finding)],
    ["Outcome", [element("b", "", call.job_status ? `job ${call.outcome}` : call.outcome),
      `: ${call.outcome_text}`, ending && ` (${ending})`]],
    ...requestFacts(call), ...policyFacts(call), ...changeFacts(call), ...resultFacts(call),
  ];
  return element("dl", "", facts.map(([name, content]) => {
    const value = element("dd", "", content);
    return value.hasChildNodes() && [element("dt", "", name), value];
  }));
}

// A call's row.

function tagsOf(call) {
  const tag = (tone, text) => element("span", `tag ${tone}`, text);
  const stopped = ["denied", "refused", "rejected"].includes(call.outcome);
  const retry = call.retries.at(-1);
  return element("span", "tags",
    call.findings.length > 0 && element("b", "tag bad", "\u2717 cannot be trusted"),
    call.retry_of !== null && untabbed(link(call.retry_of, `retry of #${call.retry_of}`, "tag")),
    retry !== undefined && untabbed(link(retry, `retried as #${retry}`, "tag")),
    call.approvals.map((ask) => ask.allowed && tag("good", ask.answer)),
    call.label !== "ok" && tag(stopped ? "bad" : call.outcome === "ok" ? "quiet" : "warn", call.label),
    inMode(tag("", call.mode ?? "mode unknown"), call.mode));
}

// On paper nothing expands, so there the row has the whole command.
function headlineOf(call, onPaper) {
  if (onPaper && call.command) return call.command;
  const whole = call.command ?? call.summary;
  const cut = whole.length > call.summary.length || (!call.command && [...whole].length >= 200);
  return call.summary.replaceAll("\n", " \u21b5 ") + (cut ? "\u2026" : "");
}

function callRow(call, open, onPaper) {
  const headline = element("code", "text", inShellOrder(headlineOf(call, onPaper)));
  const row = element("details", call.findings.length > 0 && "untrusted",
    element("summary", "row", placeOf(call), headline, tagsOf(call)), open && factsOf(call));
  row.open = open;
  row.addEventListener("toggle", () => row.children.length === 1 && row.append(factsOf(call)));
  return row;
}
