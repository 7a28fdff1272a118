// Stands between the SDK and a model, and changes what passes in both directions.

import type { LanguageModelMiddleware } from 'ai';
import { beginStep, unstamped } from '../chat.ts';
import type { Session } from '../session.ts';
import type { Approvals } from './approvals.ts';

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware['wrapStream']>>[0];
type Prompt = Wrapped['params']['prompt'];
type UserContent = Extract<Prompt[number], { role: 'user' }>['content'];
type StreamPart =
  Awaited<ReturnType<Wrapped['doStream']>>['stream'] extends ReadableStream<infer P> ? P : never;

export function middleware(session: Session, approvals: Approvals): LanguageModelMiddleware {
  async function begin(params: Wrapped['params']) {
    const history = await withRejectionsLogged(params.prompt, approvals);
    const { policy, stamp } = await beginStep(session, history.at(-1)?.role === 'user');
    const prompt = withImagesFromUser(history.map(withProviderIds));
    // The SDK stores nothing that is added here, so the policy leads every request.
    const first = prompt.findIndex(({ role }) => role !== 'system');
    prompt.splice(first, 0, { role: 'user', content: [{ type: 'text', text: policy }] });
    return { request: { ...params, prompt }, stamp };
  }

  return {
    async wrapGenerate({ model, params }) {
      const { request, stamp } = await begin(params);
      const response = await model.doGenerate(request);
      const content = response.content.map((part) =>
        part.type === 'tool-call' && !part.providerExecuted
          ? { ...part, toolCallId: stamp(part.toolCallId) }
          : part,
      );
      return { ...response, content };
    },
    async wrapStream({ model, params }) {
      const { request, stamp } = await begin(params);
      const response = await model.doStream(request);
      return { ...response, stream: response.stream.pipeThrough(stamping(stamp)) };
    },
  };
}

/** A stream tells of a call's input piece by piece, and then of the call. All get one stamp. */
function stamping(stamp: (id: string) => string): TransformStream<StreamPart, StreamPart> {
  const open = new Map<string, string[]>(); // One id may stand for several calls of a message.
  return new TransformStream({
    transform(part, controller) {
      if (part.type === 'tool-input-start' && !part.providerExecuted) {
        const id = stamp(part.id);
        open.set(part.id, [...(open.get(part.id) ?? []), id]);
        part = { ...part, id };
      } else if (part.type === 'tool-input-delta' || part.type === 'tool-input-end') {
        part = { ...part, id: open.get(part.id)?.at(-1) ?? part.id };
      } else if (part.type === 'tool-call' && !part.providerExecuted) {
        const toolCallId = open.get(part.toolCallId)?.shift() ?? stamp(part.toolCallId);
        part = { ...part, toolCallId };
      }
      controller.enqueue(part);
    },
  });
}

function withProviderIds<M extends Prompt[number]>(message: M): M {
  if (typeof message.content === 'string') return message;
  const content = message.content.map((part) =>
    'toolCallId' in part ? { ...part, toolCallId: unstamped(part.toolCallId) } : part,
  );
  return { ...message, content };
}

/** The SDK tells no tool of a rejection, so it is found here, on its way to the model. */
async function withRejectionsLogged(prompt: Prompt, approvals: Approvals): Promise<Prompt> {
  const last = prompt.at(-1);
  if (last?.role !== 'tool') return prompt;
  const calls = prompt
    .flatMap((message) => (message.role === 'assistant' ? message.content : []))
    .filter((part) => part.type === 'tool-call');
  const content = [...last.content];
  for (const [i, part] of content.entries()) {
    if (part.type !== 'tool-result' || part.output.type !== 'execution-denied') continue;
    const call = calls.findLast(({ toolCallId }) => toolCallId === part.toolCallId);
    const value = call && (await approvals.reject(call, part.output.reason));
    if (value) content[i] = { ...part, output: { type: 'text', value } };
  }
  return prompt.with(-1, { ...last, content });
}

/** Many providers take only text from a tool, so its images follow in a user's message. */
function withImagesFromUser(prompt: Prompt): Prompt {
  return prompt.flatMap((message): Prompt => {
    if (message.role !== 'tool') return [message];
    const images: UserContent = [];
    const content = message.content.map((part) => {
      if (part.type !== 'tool-result' || part.output.type !== 'content') return part;
      const [text, ...rest] = part.output.value;
      const files = rest.filter((each) => each.type === 'file');
      const areImages = files.every(({ mediaType }) => mediaType.startsWith('image/'));
      if (text?.type !== 'text' || files.length < rest.length || !areImages) return part;
      images.push(...files);
      return { ...part, output: { type: 'text' as const, value: text.text } };
    });
    const moved = { ...message, content };
    return images.length > 0 ? [moved, { role: 'user', content: images }] : [moved];
  });
}
