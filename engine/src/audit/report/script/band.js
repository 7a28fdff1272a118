// The band of the mode over time, and its marks.

const MARK_COLUMNS = 120;

// Gives each row an `x` in percent. A pause is shortened to ten usual ones, so that a night does not
// squeeze out the work.
function layOut() {
  const points = [{ time: first }, ...rows.filter((row) => "time" in row), { time: last }];
  const pauses = points.slice(1).map((point, i) => Math.max(point.time - points[i].time, 1));
  const longest = 10 * [...pauses].sort((a, b) => a - b)[pauses.length >> 1];
  let width = 0;
  points.forEach((point, i) => (point.x = width += i ? Math.min(pauses[i - 1], longest) : 0));
  for (const point of points) point.x *= 100 / width;
  return points;
}

function drawModes() {
  const switches = rows.filter((row) => row.kind === "note" && "mode" in row);
  switches.forEach((note, i) => {
    // A session's first mode comes with its creation.
    const from = i === 0 && !(calls[0]?.seq < note.seq) ? 0 : note.x;
    const width = (switches[i + 1]?.x ?? 100) - from;
    const mode = note.mode ?? "unknown";
    const span = inMode(element("div", "", width > 8 && mode), mode);
    span.title = `${mode} from ${stamp(note.time)}`;
    span.style.left = `${from}%`;
    span.style.width = `${width}%`;
    byId("band").append(span);
  });
  if (switches.length === 0) byId("band").append(element("div", "", "The log does not state a mode"));
}

// One for the calls of each column.
function marksOf(shape, label, has) {
  const columns = new Map();
  for (const call of calls.filter(has)) {
    const column = Math.round((call.x * MARK_COLUMNS) / 100);
    if (!columns.has(column)) columns.set(column, { call, more: -1 });
    columns.get(column).more++;
  }
  return [...columns.values()].map(({ call, more }) => {
    const mark = link(call.seq, element("b", shape), shape === "denied" ? "mark below" : "mark");
    mark.id = `mark-${shape}-${call.seq}`;
    mark.title = `${label}: #${call.seq} ${call.summary}` + (more ? `, and ${number(more)} more` : "");
    mark.style.left = `${call.x}%`;
    return { mark: untabbed(mark), x: call.x };
  });
}

// The Tab key stops at one of them, and the arrow keys move on from there.
function drawMarks() {
  const { asked, allowed, denied } = COUNTS;
  const marks = [
    ...marksOf("rejected", "Not allowed", (call) => asked.has(call) && !allowed.has(call)),
    ...marksOf("allowed", "Allowed", allowed.has),
    ...marksOf("denied", "Denied", denied.has),
  ].sort((a, b) => a.x - b.x).map(({ mark }) => mark);
  if (marks.length === 0) return;
  marks[0].tabIndex = 0;
  byId("chart").append(...marks);
  byId("chart").addEventListener("focusin", ({ target }) => {
    for (const mark of marks) mark.tabIndex = mark === target ? 0 : -1;
  });
  byId("chart").addEventListener("keydown", (event) => {
    const at = marks.indexOf(event.target);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: marks.length - 1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    marks[next]?.focus();
  });
}

function drawBand() {
  const points = layOut();
  drawModes();
  drawMarks();
  for (const x of [0, 25, 50, 75, 100]) {
    const next = Math.max(1, points.findIndex((point) => point.x >= x - 1e-6));
    const [a, b] = [points[next - 1], points[next]];
    const time = Math.round(a.time + ((b.time - a.time) * (x - a.x)) / (b.x - a.x));
    byId("axis").append(element("span", "", clock(time)));
  }
}
