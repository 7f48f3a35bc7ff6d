// usage: node speedscope.js FILE...
// Loads each file in speedscope, saves it from there, and prints the total of its profiles.
'use strict';
const { readFileSync } = require('node:fs');
const withPage = require('./browser');

withPage(require.resolve('speedscope/dist/release/index.html'), async (page) => {
  for (const file of process.argv.slice(2)) {
    await page.reload();
    await page.setInputFiles('input[type=file]', file);
    await page.waitForFunction(() => document.title !== 'speedscope');
    const download = page.waitForEvent('download');
    await page.keyboard.press('Control+s');
    const { profiles } = JSON.parse(readFileSync(await (await download).path(), 'utf8'));
    console.log(profiles.reduce((sum, profile) => sum + profile.endValue - profile.startValue, 0));
  }
});
