// One user's chat. Its messages are in the session's log, so the server keeps nothing of its own.

import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import {
  convertToModelMessages,
  generateId,
  isToolUIPart,
  readUIMessageStream,
  streamText,
  type UIMessage,
} from 'ai';
import { callIdOf, type Chat } from 'paddock/ai-sdk';

const INSTRUCTIONS =
  "You help with the user's files, which are in your workspace. " +
  'The user sees any PNG or SVG file that one of your commands writes there.';

/** Takes a message whenever it has changed. */
export type Show = (message: UIMessage) => void;

/** The messages that were not undone, each with the `seq` at which it was last saved. */
async function saved({ session }: Chat): Promise<{ seq: number; message: UIMessage }[]> {
  const messages = new Map<string, { seq: number; message: UIMessage }>();
  for await (const { seq, type, data } of session.events()) {
    if (type === 'chat/message') {
      messages.set(data.id as string, { seq, message: data as unknown as UIMessage });
    } else if (type === 'chat/undone') {
      for (const id of data.ids as string[]) messages.delete(id);
    }
  }
  return [...messages.values()];
}

export async function history(chat: Chat): Promise<UIMessage[]> {
  return (await saved(chat)).map(({ message }) => message);
}

/** Takes back the user's last message, the reply, and what the reply did to the files. */
export async function undoTurn(chat: Chat): Promise<{ undone: string[]; left: string[] }> {
  const messages = await saved(chat);
  const start = messages.findLast(({ message }) => message.role === 'user');
  if (!start) return { undone: [], left: [] };
  await chat.session.cancel();
  // A restore is refused until the cancelled calls and jobs have ended.
  while ((await chat.session.info()).running.length > 0) await setTimeout(50);
  // What the user has uploaded since is theirs, and stays.
  const { reasons } = await chat.session.restore({ to: start.seq, skipConflicts: true });
  const undone = messages.slice(messages.indexOf(start)).map(({ message }) => message.id);
  await chat.session.append('chat/undone', { ids: undone }, { verbatim: true });
  return { undone, left: Object.keys(reasons).map((path) => basename(path)) };
}

export async function say(chat: Chat, text: string, show: Show): Promise<void> {
  const messages = await history(chat);
  // To go on without an answer withdraws the question.
  for (const part of waiting(messages.at(-1))) await chat.session.cancel(callIdOf(part.toolCallId));
  const message: UIMessage = { id: generateId(), role: 'user', parts: [{ type: 'text', text }] };
  await save(chat, message, show);
  await reply(chat, [...messages, message], show);
}

export async function decide(
  chat: Chat,
  answer: { id: string; approved: boolean; reason?: string },
  show: Show,
): Promise<void> {
  const messages = await history(chat);
  const last = messages.at(-1);
  const part = waiting(last).find(({ approval }) => approval.id === answer.id);
  if (!last || !part) return messages.forEach(show); // Answered already, perhaps in another tab.
  Object.assign(part, { state: 'approval-responded', approval: { ...part.approval, ...answer } });
  // The last answer is saved only with its outcome. After a crash between the two, its buttons are
  // back, and a second click gets the logged result.
  await (waiting(last).length > 0 ? save(chat, last, show) : reply(chat, messages, show));
}

function waiting(message: UIMessage | undefined) {
  const calls = message?.parts.filter(isToolUIPart) ?? [];
  return calls.filter((part) => part.state === 'approval-requested');
}

async function save({ session }: Chat, message: UIMessage, show: Show): Promise<void> {
  await session.append('chat/message', message, { verbatim: true });
  show(message);
}

async function reply(chat: Chat, messages: UIMessage[], show: Show): Promise<void> {
  const { tools } = chat.settings;
  const result = streamText({
    ...chat.settings,
    instructions: INSTRUCTIONS,
    messages: await convertToModelMessages(messages, { tools, ignoreIncompleteToolCalls: true }),
  });
  const stream = result.toUIMessageStream({
    originalMessages: messages,
    generateMessageId: generateId,
  });
  let message = messages.at(-1)?.role === 'assistant' ? messages.at(-1) : undefined;
  let failure: Error | undefined;
  const onError = (cause: unknown) => (failure = new Error('The model failed.', { cause }));
  for await (message of readUIMessageStream({ message, stream, onError })) show(message);
  if (message) await save(chat, message, show);
  if (failure) throw failure;
}
