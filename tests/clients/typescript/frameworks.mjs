// Hosts on each framework, behind one interface. What a host would store is a string, so that a
// test can keep it across a restart, send it twice, or change it.

import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Agent, OpenAIProvider, run, setTracingDisabled } from '@openai/agents';
import { generateText, streamText } from 'ai';
import * as aiSdk from 'paddock/ai-sdk';
import * as agents from 'paddock/openai-agents';

setTracingDisabled(true);

export async function aiSdkHost(paddock, baseURL, options, stream) {
  const model = createOpenAICompatible({ name: 'scripted', baseURL })('scripted');
  const chat = await aiSdk.openChat(paddock, { model, approver: 'user-1', ...options });
  async function go(stored, next) {
    const messages = JSON.parse(stored);
    messages.push(next(messages));
    const settings = { instructions: 'Help.', telemetry: { isEnabled: false }, messages };
    const result = await (stream ? streamText : generateText)({ ...chat.settings, ...settings });
    return JSON.stringify([...messages, ...(await result.responseMessages)]);
  }
  const answer = (stored, allow, reason) => go(stored, (all) => aiSdk.answer(all, allow, reason));
  return {
    ...chat,
    say: (content, stored = '[]') => go(stored, () => ({ role: 'user', content })),
    answer,
    claimApproval: (stored) => answer(stored, true),
  };
}

export async function agentsHost(paddock, baseURL, options, stream) {
  const modelProvider = new OpenAIProvider({ baseURL, apiKey: 'none', useResponses: false });
  const agent = new Agent({ name: 'helper', instructions: 'Help.', model: 'scripted' });
  const chat = await agents.openChat(paddock, agent, { modelProvider, ...options });
  async function go(input) {
    const result = await run(chat.agent, input, { stream });
    await result.completed;
    return result.interruptions.length ? result.state.toString() : JSON.stringify(result.history);
  }
  return {
    ...chat,
    say: (content, stored = '[]') => go([...JSON.parse(stored), { role: 'user', content }]),
    async answer(stored, allow, reason) {
      for (const { id } of await chat.session.asks()) {
        await paddock.decide(id, allow ? 'allowed-once' : 'rejected', { by: 'user-1', reason });
      }
      return go(await chat.resume(stored));
    },
    async claimApproval(stored) {
      const state = await chat.resume(stored);
      for (const item of state.getInterruptions()) state.approve(item);
      return go(state);
    },
  };
}
