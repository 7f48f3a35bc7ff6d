// Opens a page in the Chromium on the PATH, or the one that $CHROMIUM names.
'use strict';
const { execFileSync } = require('node:child_process');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

// Calls `visit` with the page of a local file, and fails if a script on it does.
module.exports = async function withPage(file, visit) {
  const browser = await chromium.launch({
    executablePath:
      process.env.CHROMIUM || execFileSync('sh', ['-c', 'command -v chromium']).toString().trim(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1300, height: 800 } });
    const errors = [];
    page.on('pageerror', (error) => errors.push(error));
    await page.route(/^https?:/, (route) => route.abort());
    await page.goto(pathToFileURL(file).href);
    await visit(page);
    if (errors.length) throw errors[0];
  } finally {
    await browser.close();
  }
};
