// Paddock for the OpenAI Agents SDK: `run(chat.agent, input)`.
//
// An ask interrupts the run. Store `result.state.toString()`, answer with `Paddock.decide`, and go
// on with `run(chat.agent, await chat.resume(stored))`, in this process or another.

import {
  OpenAIProvider,
  RunState,
  UserError,
  type Agent,
  type AgentOutputType,
  type FunctionTool,
  type ModelProvider,
  type ToolToFinalOutputFunction,
  type ToolUseBehavior,
} from '@openai/agents';
import { callIdOf, loggedAsk, NOT_ASKED, openChatSession } from '../chat.ts';
import type { ChatSessionOptions, ToolSchema } from '../chat.ts';
import type { Paddock } from '../paddock.ts';
import type { CallResult } from '../protocol.ts';
import type { Session } from '../session.ts';
import { SessionModel, unpacked } from './model.ts';

export { callIdOf } from '../chat.ts';

export type ChatOptions = ChatSessionOptions & {
  /** Resolves the agent's model, if that is a name. */
  modelProvider?: ModelProvider | undefined;
};

export interface Chat<Context, Output extends AgentOutputType> {
  session: Session;
  /** A copy of the one given, for this session alone. */
  agent: Agent<Context, Output>;
  /**
   * The state to run on from. Calls whose asks have ended in the log proceed: an allowed one runs,
   * once, and the model hears of any other end. The rest interrupt again.
   */
  resume<RunContext = Context>(
    stored: string | RunState<RunContext, Agent<Context, Output>>,
  ): Promise<RunState<RunContext, Agent<Context, Output>>>;
}

/** Makes or opens a session, as `Paddock.session` does, and gives `agent` its tools. */
export async function openChat<Context, Output extends AgentOutputType>(
  paddock: Paddock,
  agent: Agent<Context, Output>,
  { modelProvider, ...options }: ChatOptions,
): Promise<Chat<Context, Output>> {
  const { session, schemas } = await openChatSession(paddock, options);
  const names = new Set(schemas.map(({ name }) => name));
  const taken = agent.tools.find(({ name }) => names.has(name));
  if (taken) throw new UserError(`Paddock has a tool named ${taken.name} too`);
  const model = new SessionModel(
    typeof agent.model === 'string'
      ? await (modelProvider ?? new OpenAIProvider()).getModel(agent.model || undefined)
      : agent.model,
    session,
    names,
  );
  const copy = agent.clone({
    model,
    tools: [...agent.tools, ...schemas.map((schema) => toolOf<Context>(session, model, schema))],
    toolUseBehavior: honouringStopTurn(agent.toolUseBehavior),
  });
  return {
    session,
    agent: copy,
    async resume<RunContext>(stored: string | RunState<RunContext, typeof copy>) {
      const state =
        typeof stored === 'string'
          ? await RunState.fromString<RunContext, typeof copy>(copy, stored)
          : stored;
      for (const item of state.getInterruptions()) {
        const call = item.rawItem;
        if (item.agent !== copy || call.type !== 'function_call' || !names.has(call.name)) continue;
        const ask = await loggedAsk(session, call.callId, call.name, unpacked(call.arguments));
        if (!ask) state.reject(item, { message: NOT_ASKED });
        else if (ask.outcome) state.approve(item);
      }
      return state;
    },
  };
}

function toolOf<Context>(session: Session, model: SessionModel, schema: ToolSchema) {
  const { name, description, parameters } = schema;
  const tool: FunctionTool<Context, never> = {
    type: 'function',
    name,
    description,
    parameters: parameters as FunctionTool['parameters'],
    strict: false,
    isEnabled: () => Promise.resolve(true),
    async needsApproval(_, input, id = '') {
      if (!model.fresh.has(id)) return true; // It is from a stored state, and so for `resume`.
      const args = unpacked(JSON.stringify(input));
      const { result } = await session.prepare(name, args, { callId: callIdOf(id) });
      return result?.status === 'pending' && model.fresh.delete(id);
    },
    async invoke(_, input, { toolCall, signal } = {}) {
      const id = toolCall?.callId ?? '';
      const callId = callIdOf(id);
      const args = unpacked(input);
      if (!model.fresh.delete(id) && !(await loggedAsk(session, id, name, args))) return NOT_ASKED;
      const result = await session.call(name, args, { callId, onAsk: 'defer', signal });
      if (result.status !== 'pending') return outputOf(result);
      throw new UserError(
        `the run's state approves a call of ${name}, but the log has no answer to its ask. ` +
          'Answer with Paddock.decide, and then use Chat.resume',
      );
    },
  };
  return tool;
}

/** The output of a call that ends the turn. */
class LastWords {
  readonly type = 'text';
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

function outputOf({ text, images, stop_turn }: CallResult): unknown {
  if (stop_turn) return new LastWords(text);
  if (images.length === 0) return text;
  const parts = images.map(({ data, media_type }) => ({
    type: 'image',
    image: { data, mediaType: media_type },
  }));
  return [{ type: 'text', text }, ...parts];
}

function honouringStopTurn(behavior: ToolUseBehavior): ToolToFinalOutputFunction {
  const stopsAt = (tool: string) =>
    behavior === 'stop_on_first_tool' ||
    (typeof behavior === 'object' && behavior.stopAtToolNames.includes(tool));
  const end = (finalOutput: string) =>
    ({ isFinalOutput: true, isInterrupted: undefined, finalOutput }) as const;
  return (context, results) => {
    const outputs = results.filter((result) => result.type === 'function_output');
    for (const { output } of outputs) if (output instanceof LastWords) return end(output.text);
    if (typeof behavior === 'function') return behavior(context, results);
    const last = outputs.find(({ tool }) => stopsAt(tool.name));
    if (!last) return { isFinalOutput: false, isInterrupted: undefined };
    return end(typeof last.output === 'string' ? last.output : JSON.stringify(last.output));
  };
}
