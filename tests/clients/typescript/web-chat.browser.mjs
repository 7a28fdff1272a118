// The web chat in Chromium. With SCREENSHOTS set to a directory, it leaves pictures there.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import { World } from './harness.mjs';

const SERVER = join(import.meta.dirname, '../../../tools/examples/web-chat/server.ts');
const PAGE = 'http://127.0.0.1:8080';

async function serve(world) {
  const options = { cwd: world.root, env: world.env, stdio: ['ignore', 'pipe', 'inherit'] };
  const server = spawn(process.execPath, [SERVER], options);
  const exited = once(server, 'exit');
  const kill = () => (server.kill('SIGKILL'), exited);
  world.after(kill);
  await Promise.race([once(server.stdout, 'data'), exited]);
  return kill;
}

test('two users upload, reject, approve across a restart, and undo', async (t) => {
  assert.deepEqual(Object.keys(networkInterfaces()), ['lo']); // Chromium probes the internet.
  const world = new World(t);
  const kill = await serve(world);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  world.after(() => browser.close());

  async function askForPlot(csv) {
    const page = await browser.newPage({ viewport: { width: 900, height: 1000 } });
    page.setDefaultTimeout(60_000);
    await page.goto(PAGE);
    await page.waitForSelector('body:not(.busy) #user:not(:empty)');
    const file = { name: 'sales.csv', mimeType: 'text/csv', buffer: Buffer.from(csv) };
    await page.getByLabel('File').setInputFiles(file);
    await page.getByLabel('Message').fill('Plot <b>this</b>');
    await page.getByText('Send', { exact: true }).click();
    await page.waitForSelector('.status.running');
    await page.waitForSelector('body:not(.busy) section form');
    const plot = join(world.root, 'web-chat-data/users', await page.innerText('#user'), 'plot.svg');
    return { page, plot };
  }
  const { SCREENSHOTS } = process.env;
  const shoot = (page, name) => SCREENSHOTS && page.screenshot({ path: join(SCREENSHOTS, name) });
  const rows = 'North,12\nSouth,30\nEast,21\nWest,17\nIslands,6\n';
  const first = await askForPlot(`region,sales\n${rows}`);
  const second = await askForPlot(`region,sales\n${rows}Secret,1\n`);
  assert.match(await first.page.innerText('main'), /Plot <b>this<\/b>/);
  assert.doesNotMatch(await first.page.innerText('main'), /Secret/);

  await kill();
  await serve(world);
  await first.page.reload();
  await first.page.waitForSelector('body:not(.busy) section form');
  await shoot(first.page, 'ask.png');
  assert.equal(existsSync(first.plot), false);
  await first.page.getByText('Allow once').dblclick();
  await first.page.waitForSelector('body:not(.busy) img');
  const width = (image) => image.decode().then(() => image.naturalWidth);
  assert.equal(await first.page.locator('img').first().evaluate(width), 300);
  await shoot(first.page, 'plot.png');
  assert.equal(await first.page.innerText('#error'), '');

  await second.page.getByLabel('Reason').fill('Not now.');
  await second.page.getByText('Reject', { exact: true }).click();
  await second.page.getByText('your files are as they were').waitFor();
  await shoot(second.page, 'rejected.png');
  assert.deepEqual([existsSync(first.plot), existsSync(second.plot)], [true, false]);
  const file = `${PAGE}/file?path=${first.plot}`;
  const statuses = [first, second].map(async ({ page }) => (await page.request.get(file)).status());
  assert.deepEqual(await Promise.all(statuses), [200, 400]);
  const headers = { Origin: 'http://127.0.0.1:1' };
  const foreign = await first.page.request.post(`${PAGE}/messages`, { headers, data: 'said=x' });
  assert.equal(foreign.status(), 403);

  await first.page.getByText('Undo this turn').click();
  await first.page.waitForSelector('article', { state: 'detached' });
  const upload = join(first.plot, '../sales.csv');
  assert.deepEqual([existsSync(first.plot), existsSync(upload)], [false, true]);
  await first.page.reload();
  await first.page.waitForSelector('body:not(.busy) #user:not(:empty)');
  assert.equal(await first.page.locator('article').count(), 0);
});
