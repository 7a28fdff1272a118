// Draws the AI SDK's UI messages. Whatever a model wrote goes in as text, never as markup.

const list = document.getElementById('messages');
const composer = document.getElementById('composer');
const errorLine = document.getElementById('error');

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** With escapes for the characters that could hide or reorder what is being approved. */
function visible(value) {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.replace(/[^\P{C}\n\t]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);
}

function drawQuestion({ id, requestReason }) {
  const onsubmit = (event) => {
    event.preventDefault();
    const approved = event.submitter.value;
    act(() => post({ id, approved, reason: event.target.elements.reason.value }));
  };
  // Reject comes first, since Enter in the field presses the first button.
  const form = element(
    'form',
    { onsubmit },
    element('input', { name: 'reason', placeholder: 'Reason (optional)', ariaLabel: 'Reason' }),
    element('button', { value: 'false' }, 'Reject'),
    element('button', { value: 'true' }, 'Allow once'),
  );
  return element('div', {}, element('p', {}, element('b', {}, visible(requestReason ?? ''))), form);
}

function drawCall({ type, state, toolCallId, input, output, errorText, approval }, isLast) {
  const waits = state === 'approval-requested';
  const unanswered = isLast ? 'waiting for you' : 'withdrawn';
  const rejected = approval?.approved === false && 'rejected';
  const status = waits ? unanswered : (output?.status ?? (rejected || (errorText ? 'error' : '…')));
  const title = visible(input?.description ?? type.replace(/^tool-/, ''));
  const fields = Object.entries(input ?? {}).filter(([name]) => name !== 'description');
  const plots = output?.status === 'ok' ? (output.changed_paths ?? []) : [];
  return element(
    'section',
    {},
    element(
      'details',
      { open: waits && isLast },
      element('summary', {}, title, element('span', { className: `status ${status}` }, status)),
      element('pre', {}, `tool: ${type.replace(/^tool-/, '')}`),
      ...fields.map(([name, value]) => element('pre', {}, `${visible(name)}: ${visible(value)}`)),
    ),
    waits && isLast && drawQuestion(approval),
    element('pre', {}, output?.text ?? errorText ?? approval?.reason),
    ...plots
      .filter((path) => /\.(png|svg)$/.test(path))
      .map((path) => {
        const src = `file?${new URLSearchParams({ path, call: toolCallId })}`;
        return images.get(src) ?? images.set(src, drawImage(src, path)).get(src);
      }),
  );
}

const images = new Map(); // Kept, or each word of a reply would load them again.

function drawImage(src, alt) {
  return element('img', { src, alt, onload: () => (list.scrollTop = list.scrollHeight) });
}

const messages = new Map();

function draw(message, isLast) {
  const parts = message.parts.map((part) => {
    if (part.type === 'text') return element('p', {}, part.text);
    return part.toolCallId && drawCall(part, isLast);
  });
  const article = element('article', { id: message.id, className: message.role }, ...parts);
  const old = document.getElementById(message.id);
  if (old) old.replaceWith(article);
  else list.append(article);
}

function show(message) {
  const before = [...messages.values()].at(-1);
  if (before && !messages.has(message.id)) draw(before, false);
  messages.set(message.id, message);
  draw(message, [...messages.keys()].at(-1) === message.id);
  list.scrollTop = list.scrollHeight;
}

async function ask(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

async function post(fields) {
  const response = await ask('messages', { method: 'POST', body: new URLSearchParams(fields) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let read, rest = ''; !(read = await reader.read()).done;) {
    const lines = (rest + read.value).split('\n');
    rest = lines.pop();
    for (const { message, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw new Error(error);
      show(message);
    }
  }
}

/** Does one thing at a time, and shows its failure. */
function act(work) {
  if (document.body.classList.contains('busy')) return;
  document.body.classList.add('busy');
  errorLine.textContent = '';
  work()
    .catch((error) => (errorLine.textContent = error.message))
    .finally(() => document.body.classList.remove('busy'));
}

composer.onsubmit = (event) => {
  event.preventDefault();
  act(async () => {
    let said = composer.elements.said.value;
    for (const file of composer.elements.file.files) {
      await ask(`file?${new URLSearchParams({ path: file.name })}`, { method: 'PUT', body: file });
      said += `\n[Uploaded ${file.name}]`;
    }
    composer.reset();
    await post({ said });
  });
};

document.getElementById('undo').onclick = () =>
  act(async () => {
    const { undone, left } = await (await ask('undo', { method: 'POST' })).json();
    for (const id of undone) {
      messages.delete(id);
      document.getElementById(id)?.remove();
    }
    if (left.length > 0) throw new Error(`These were left as they are: ${left.join(', ')}`);
  });

act(async () => {
  const { user, messages } = await (await ask('messages')).json();
  document.getElementById('user').textContent = user;
  messages.forEach(show);
});
