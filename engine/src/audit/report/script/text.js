// Values as words, and words as nodes. Logged text only ever becomes a text node.

const byId = (id) => document.getElementById(id);

// Children that are false, null or empty are left out, and lists of them are spread.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function inMode(node, mode) {
  node.dataset.mode = mode ?? "unknown";
  return node;
}

function link(fragment, text = `#${fragment}`, className = "") {
  return Object.assign(element("a", className, text), { href: `#${fragment}` });
}

const joined = (parts, between) => parts.filter(Boolean).map((part, i) => [i > 0 && between, part]);
const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const stamp = (time) => new Date(time).toJSON()?.slice(0, 19).replace("T", " ") ?? "no time";

// Text that runs in its own direction, and leaves its neighbours where they are.
const isolated = (text) => text && element("bdi", "", text);
const prose = (text, tag = "div") => text && element(tag, "prose", text);

const RIGHT_TO_LEFT = String.raw`\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}`;
const WORD = `[${RIGHT_TO_LEFT}][${RIGHT_TO_LEFT}\\p{M}\\u200c\\u200d]*`;
const QUOTED_PHRASE = `(?<=\\s["'])${WORD}(?:[ ,.!?]+${WORD})*[.!?]?(?=["'])`;
const RIGHT_TO_LEFT_PART = new RegExp(`(${QUOTED_PHRASE}|${WORD})`, "u");

// A command or a path, from left to right as a shell reads it. A browser would otherwise swap two
// right-to-left arguments, and mirror a `>` between them.
function inShellOrder(text) {
  return text.split(RIGHT_TO_LEFT_PART).map((part, i) => (i % 2 ? isolated(part) : part));
}

function diffBlock(diff, className) {
  let inHunk = false;
  return element("pre", className, diff.replace(/\n$/, "").split("\n").map((line) => {
    inHunk ||= line.startsWith("@@");
    const tone = inHunk ? { "+": "good", "-": "bad", "@": "quiet" }[line[0]] : "quiet";
    return element("span", tone, line.slice(0, 1) || " ", isolated(line.slice(1)));
  }));
}
