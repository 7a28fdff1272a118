// What the package's types must take and refuse. The lint compiles this, and nothing runs it.

import { Agent, run } from '@openai/agents';
import { ToolLoopAgent, type LanguageModel } from 'ai';
import { Paddock, type protocol } from 'paddock';
import * as aiSdk from 'paddock/ai-sdk';
import * as agents from 'paddock/openai-agents';

interface Command {
  command: string;
}

export async function client(args: Command): Promise<[string, protocol.CallStatus]> {
  await using paddock = new Paddock();
  const { version } = await paddock.request('version');
  // @ts-expect-error No such method.
  await paddock.request('session/rename', {});
  // @ts-expect-error It needs a session.
  await paddock.request('session/get');
  // @ts-expect-error No such parameter.
  await paddock.request('session/get', { session: 'a', id: 'a' });
  // @ts-expect-error No such outcome.
  await paddock.decide('a', 'maybe');
  paddock.on('approval/asked', (ask) => ask.summary.length);
  const { status } = await paddock.request('tools/call', { session: 'a', tool: 'bash' });
  await (await paddock.session()).call('bash', args);
  return [version, status];
}

export async function adapters(paddock: Paddock, model: Exclude<LanguageModel, string>) {
  const workspace = '.';
  const { settings } = await aiSdk.openChat(paddock, { model, workspace });
  const experimental_sandbox = await aiSdk.openSandbox(paddock, { workspace });
  await new ToolLoopAgent(settings).generate({ prompt: 'Hello.', experimental_sandbox });
  const chat = await agents.openChat(paddock, new Agent({ name: 'helper' }), { workspace });
  await run(chat.agent, await chat.resume('stored'));
  const { state } = await run(chat.agent, 'Hello.');
  await run(chat.agent, await chat.resume(state));
}
