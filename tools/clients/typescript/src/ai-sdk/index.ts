// Paddock for the AI SDK: `streamText({ ...chat.settings, messages })`.

import {
  isStepCount,
  jsonSchema,
  wrapLanguageModel,
  type LanguageModel,
  type ModelMessage,
  type StopCondition,
  type Tool,
  type ToolApprovalStatus,
  type ToolSet,
} from 'ai';
import { callIdOf, openChatSession, type ChatSessionOptions, type ToolSchema } from '../chat.ts';
import { check } from '../checks.ts';
import { PaddockError } from '../errors.ts';
import type { Paddock } from '../paddock.ts';
import type { CallResult } from '../protocol.ts';
import type { Session } from '../session.ts';
import { withAbandonedCallsEnded } from './abandoned.ts';
import { Approvals } from './approvals.ts';
import { middleware } from './middleware.ts';

export { callIdOf } from '../chat.ts';
export { answer } from './approvals.ts';
export { openSandbox } from './sandbox.ts';

const PROGRESS_MS = 100;
const PROGRESS_CHARS = 4000;
const UNFINISHED = '[the run was stopped before this call ended. Check what it got done.]';

type Input = Record<string, unknown>;

/** A tool's output, which a browser may see. While it is `running`, `text` is the newest output. */
export interface ToolOutput extends Partial<
  Pick<CallResult, 'code' | 'exit_code' | 'changed_paths' | 'images' | 'stop_turn'>
> {
  status: CallResult['status'] | 'running';
  text: string;
}

export type ChatOptions = ChatSessionOptions & {
  model: Exclude<LanguageModel, string>;
  /**
   * Lets answers in the history decide this session's asks, and logs them under this name. Without
   * it, an approval counts only once `Paddock.decide` has logged it.
   */
  approver?: string | undefined;
  /** Of one run: 50 by default. */
  maxSteps?: number | undefined;
};

export interface Chat {
  session: Session;
  /** For `generateText`, `streamText` or `ToolLoopAgent`. Extend them, and replace none. */
  settings: {
    model: Exclude<LanguageModel, string>;
    tools: Record<string, Tool<Input, ToolOutput>>;
    toolApproval: Record<
      string,
      (
        input: Input,
        call: { toolCallId: string; messages: ModelMessage[] },
      ) => Promise<ToolApprovalStatus>
    >;
    prepareStep: (step: { messages: ModelMessage[] }) => Promise<{ messages: ModelMessage[] }>;
    // eslint-disable-next-line @typescript-eslint/no-explicit-any -- As the SDK's own conditions.
    stopWhen: StopCondition<any, any>[];
  };
}

/** Makes or opens a session, as `Paddock.session` does, with all that the SDK needs to use it. */
export async function openChat(paddock: Paddock, options: ChatOptions): Promise<Chat> {
  const { model, approver, maxSteps = 50, ...sessionOptions } = options;
  check(typeof model === 'object', "a chat needs a provider's model, such as gateway(name) gives");
  const { session, schemas } = await openChatSession(paddock, sessionOptions);
  const approvals = new Approvals(session, approver);
  const names = new Set(schemas.map(({ name }) => name));
  const settings: Chat['settings'] = {
    model: wrapLanguageModel({ model, middleware: middleware(session, approvals) }),
    tools: {},
    toolApproval: {},
    prepareStep: async ({ messages }) => ({
      messages: await withAbandonedCallsEnded(session, names, messages),
    }),
    stopWhen: [isStepCount(maxSteps), isStalled],
  };
  for (const schema of schemas) {
    const { name } = schema;
    settings.tools[name] = toolOf(session, schema);
    settings.toolApproval[name] = (input, { toolCallId, messages }) =>
      approvals.status({ toolCallId, toolName: name, input }, messages);
  }
  return { session, settings };
}

const isStalled: StopCondition<ToolSet> = ({ steps }) =>
  steps.at(-1)?.toolResults.some(({ output }) => (output as ToolOutput | null)?.stop_turn) ?? false;

function toolOf(session: Session, schema: ToolSchema): Tool<Input, ToolOutput> {
  return {
    description: schema.description,
    inputSchema: jsonSchema<Input>(schema.parameters),
    strict: false,
    execute: (input, { toolCallId, abortSignal }) =>
      run(session, schema.name, input, callIdOf(toolCallId), abortSignal),
    toModelOutput: ({ output: { status, text, images = [] } }) => {
      // A run that was stopped leaves its newest output in the history, as if it were the result.
      if (status === 'running') return { type: 'text', value: `${text}\n${UNFINISHED}` };
      if (images.length === 0) return { type: 'text', value: text };
      const files = images.map(({ media_type: mediaType, data }) => ({
        type: 'file' as const,
        mediaType,
        data: { type: 'data' as const, data },
      }));
      return { type: 'content', value: [{ type: 'text', text }, ...files] };
    },
  };
}

/** Yields the newest output, at most every PROGRESS_MS, and then the result. */
async function* run(
  session: Session,
  tool: string,
  input: Input,
  callId: string,
  signal: AbortSignal | undefined,
): AsyncGenerator<ToolOutput, void> {
  let tail = '';
  const called = session.call(tool, input, {
    callId,
    signal,
    onAsk: 'defer',
    onOutput: ({ text }) => (tail = (tail + text).slice(-PROGRESS_CHARS)),
  });
  let ended = false;
  let wake: (() => void) | undefined;
  const end = () => {
    ended = true;
    wake?.();
  };
  called.then(end, end);
  for (let shown = ''; !ended;) {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => (timer = setTimeout((wake = resolve), PROGRESS_MS)));
    clearTimeout(timer);
    if (!ended && tail !== shown) yield { status: 'running', text: (shown = tail).toWellFormed() };
  }
  const { status, code, text, exit_code, changed_paths, images, stop_turn } = await called;
  if (status === 'pending') {
    throw new PaddockError(
      'APPROVAL_UNAVAILABLE',
      "not run: the chat's toolApproval is not in use",
    );
  }
  yield { status, code, text, exit_code, changed_paths, images, stop_turn };
}
