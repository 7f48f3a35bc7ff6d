// usage: node flame-graph.js FILE.svg NAME
// Prints what hovering over the whole shows, and the share that a search for NAME matches.
// Fails unless a click on NAME zooms in, and Escape out again.
'use strict';
const assert = require('node:assert');
const withPage = require('./browser');

const [file, name] = process.argv.slice(2);

withPage(file, async (page) => {
  const boxes = page.locator('#frames rect');
  const titles = await page.locator('#frames title').allTextContents();
  const widthOf = async (box) => box.evaluate((rect) => Math.round(rect.getBBox().width));
  assert.strictEqual(await page.locator('script').count(), 1, 'a name has become a script');

  await boxes.first().hover();
  console.log(await page.locator('#details').textContent());

  const place = titles.findIndex((title) => title.startsWith(`${name} (`));
  assert.ok(place > 0, `no frame is called ${name}`);
  const box = boxes.nth(place);
  const before = await widthOf(box);
  await box.click();
  assert.strictEqual(await widthOf(box), await widthOf(boxes.first()), 'a click does not zoom');
  await page.keyboard.press('Escape');
  assert.strictEqual(await widthOf(box), before, 'Escape does not reset the zoom');

  page.once('dialog', (dialog) => dialog.accept(name));
  await page.locator('#search').click();
  console.log(await page.locator('#search').textContent());
});
