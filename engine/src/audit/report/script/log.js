// The data of report/data.cc, with its items related to each other. It has every judgement already.

const { items, session, verdict, later_events: laterEvents, first, last } =
  JSON.parse(byId("data").textContent);

const oneDay = stamp(first).slice(0, 10) === stamp(last).slice(0, 10);
const clock = (time) => stamp(time).slice(oneDay ? 11 : 5);
const isPlaced = (finding) => finding.session === session.id && finding.seq !== null;

// A finding has a row of its own, since its event may have none, or be missing.
for (const finding of verdict.findings.filter(isPlaced)) {
  const { seq, call, kind, message } = finding;
  items.push({ kind: "finding", seq, call, what: "finding", text: `${kind}: ${message}` });
}
items.sort((a, b) => a.seq - b.seq);

const calls = items.filter((item) => item.kind === "call");
const callAt = new Map(calls.map((call) => [call.seq, call]));
const rows = [];  // All but the steps of calls, each with the `id` of its element.
const rowAt = new Map();  // By the seq of any event that it shows.

function relateItems() {
  let said;
  for (const call of calls) Object.assign(call, { steps: [], findings: [], retries: [] });
  for (const item of items) {
    const call = callAt.get(item.call);
    if (item.kind === "step" && call) {
      call.steps.push(item);
      call.shortened ||= item.shortened;
      rowAt.set(item.seq, call);
      continue;
    }
    if (item.kind === "finding") call?.findings.push(item);
    if (item.kind === "message" && item.what === "user") said = item.seq;
    if (item.kind === "call") {
      item.said = said;
      item.shortened ||= item.truncated;
      callAt.get(item.retry_of)?.retries.push(item.seq);
    }
    item.id = item.kind === "finding" ? `finding-${rows.length}` : `${item.kind}-${item.seq}`;
    rows.push(item);
    if (!rowAt.has(item.seq)) rowAt.set(item.seq, item);
  }
}
relateItems();

// The later events of a switch are in the row of its first. One beyond the report has no row.
function rowOf(seq) {
  return rowAt.get(seq) ?? (seq < session.events ? rows.findLast((row) => row.seq <= seq) : undefined);
}

const FAILURES = ["failed", "timeout", "interrupted", "error"];
const COUNTS = {
  calls: { caption: "calls", has: () => true },
  failed: { caption: "failed", has: (call) => FAILURES.includes(call.outcome) },
  denied: { caption: "denied by the sandbox", has: (call) => call.denied },
  refused: { caption: "refused, never run", has: (call) => call.status === "refused" },
  asked: { caption: "asked for approval", has: (call) => call.approvals.length > 0 },
  allowed: { caption: "allowed", has: (call) => call.approvals.some((ask) => ask.allowed) },
  widened: { caption: "could write outside", has: (call) => call.widened },
  connected: { caption: "went through the proxy", has: (call) => call.connections.length > 0 },
};

// The events that a row stands for.
const eventsIn = (row) => (row.kind === "call" ? [...row.steps, ...row.findings] : [row]);

const searchTexts = new Map();

function searchText(row) {
  const UNSHOWN = ["id", "kind", "session"];
  const texts = (value) => {
    if (!(value instanceof Object)) return typeof value === "string" ? value : [];
    return Object.keys(value).flatMap((key) => (UNSHOWN.includes(key) ? [] : texts(value[key])));
  };
  if (!searchTexts.has(row)) {
    const numbers = [row, ...eventsIn(row)].map(({ seq }) => `#${seq}`);
    searchTexts.set(row, [...numbers, ...texts(row)].join("\n").toLowerCase());
  }
  return searchTexts.get(row);
}
