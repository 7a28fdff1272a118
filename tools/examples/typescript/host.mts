// One turn of a chat for each run: node host.mts URL MODEL MESSAGE. After an ask, say yes or no.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, type ModelMessage } from 'ai';
import { Paddock } from 'paddock';
import { answer, openChat } from 'paddock/ai-sdk';

const [baseURL = '', name = '', said = ''] = process.argv.slice(2);
const model = createOpenAICompatible({ name: 'llm', baseURL })(name);
const paddock = new Paddock();
const options = { model, id: 'chat-1', workspace: 'work', preset: 'read-only', approver: 'me' };
const { session, settings } = await openChat(paddock, options);
const stored = existsSync('chat.json') ? readFileSync('chat.json', 'utf8') : '[]';
const messages = JSON.parse(stored) as ModelMessage[];
messages.push(answer(messages, said === 'yes') ?? { role: 'user', content: said });
await session.append('chat/message', { role: 'user', text: said }); // For `paddock replay`.
const { text, responseMessages } = await generateText({ ...settings, messages });
writeFileSync('chat.json', JSON.stringify([...messages, ...responseMessages]));
console.dir([text, ...(await session.asks()).map((ask) => [ask.summary, ask.arguments])]);
await paddock.close();
