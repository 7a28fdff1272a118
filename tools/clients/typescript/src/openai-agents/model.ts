// Stands between the SDK and a model, and changes what passes in both directions.

import type {
  AgentInputItem,
  Model,
  ModelRequest,
  ModelResponse,
  protocol,
  StreamEvent,
} from '@openai/agents';
import { beginStep, unstamped } from '../chat.ts';
import type { Session } from '../session.ts';

type UserItem = Extract<AgentInputItem, { role: 'user' }>;

// The SDK would ask a person about arguments that are no JSON object. So they travel inside one,
// and Paddock tells the model what is wrong with them.
const UNPARSED = 'unparsed_arguments';

function packed(text: string): string {
  try {
    if (JSON.stringify(JSON.parse(text)).startsWith('{')) return text;
  } catch {
    // Packed below.
  }
  return JSON.stringify(text.trim() ? { [UNPARSED]: text } : {});
}

/** The arguments as the model wrote them. */
export function unpacked(text: string): string {
  const inside = (JSON.parse(packed(text)) as Record<string, unknown>)[UNPARSED];
  return typeof inside === 'string' ? inside : text;
}

export class SessionModel implements Model {
  /** The ids of the calls that the model has made here, until they are run or asked about. */
  readonly fresh = new Set<string>();
  readonly supportsPromptModelSelection: boolean | undefined;
  readonly getRetryAdvice: Model['getRetryAdvice'];
  readonly #model: Model;
  readonly #session: Session;
  readonly #tools: Set<string>;

  constructor(model: Model, session: Session, tools: Set<string>) {
    this.#tools = tools;
    this.#model = model;
    this.#session = session;
    this.supportsPromptModelSelection = model.supportsPromptModelSelection;
    this.getRetryAdvice = model.getRetryAdvice?.bind(model);
  }

  async getResponse(original: ModelRequest): Promise<ModelResponse> {
    const { request, stamped } = await this.#begin(original);
    const response = await this.#model.getResponse(request);
    return { ...response, output: response.output.map(stamped) };
  }

  async *getStreamedResponse(original: ModelRequest): AsyncIterable<StreamEvent> {
    const { request, stamped } = await this.#begin(original);
    for await (const event of this.#model.getStreamedResponse(request)) {
      yield event.type === 'response_done'
        ? { ...event, response: { ...event.response, output: event.response.output.map(stamped) } }
        : event;
    }
  }

  async #begin(request: ModelRequest) {
    const { input } = request;
    const items: AgentInputItem[] =
      typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    const last = items.at(-1);
    const userHasSpoken = !!last && 'role' in last && last.role === 'user';
    const { policy, stamp } = await beginStep(this.#session, userHasSpoken);
    const sent = withImagesFromUser(items.map(withProviderId));
    // The SDK stores nothing that is added here, so the policy leads every request. A provider that
    // holds the history gets it once a turn.
    if (!request.previousResponseId && !request.conversationId) {
      sent.unshift({ role: 'user', content: policy });
    } else if (userHasSpoken) {
      sent.splice(-1, 0, { role: 'user', content: policy });
    }
    const stamped = <Item extends { type?: string }>(item: Item): Item => {
      if (item.type !== 'function_call') return item;
      const call = item as Item & protocol.FunctionCallItem;
      const callId = stamp(call.callId);
      if (!this.#tools.has(call.name)) return { ...call, callId };
      this.fresh.add(callId);
      return { ...call, callId, arguments: packed(call.arguments) };
    };
    return { request: { ...request, input: sent }, stamped };
  }
}

function withProviderId(item: AgentInputItem): AgentInputItem {
  if (item.type !== 'function_call' && item.type !== 'function_call_result') return item;
  return { ...item, callId: unstamped(item.callId) };
}

/** A chat completion takes only text from a tool, so images follow a step's last result. */
function withImagesFromUser(items: AgentInputItem[]): AgentInputItem[] {
  const images: Exclude<UserItem['content'], string> = [];
  return items.flatMap((item, i): AgentInputItem[] => {
    if (item.type !== 'function_call_result') return [item];
    if (Array.isArray(item.output)) {
      images.push(...item.output.filter((part) => part.type === 'input_image'));
      item = { ...item, output: item.output.filter((part) => part.type !== 'input_image') };
    }
    if (images.length === 0 || items[i + 1]?.type === 'function_call_result') return [item];
    return [item, { role: 'user', content: images.splice(0) }];
  });
}
