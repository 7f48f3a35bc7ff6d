// usage: node catapult.js PAGE TRACE
// Imports the trace in Catapult, chrome://tracing's viewer, whose page Perfetto's UI has as
// assets/catapult_trace_viewer.html. Prints how many spans it has, and each kind of warning.
'use strict';
const { createReadStream } = require('node:fs');
const withPage = require('./browser');

withPage(process.argv[2], async (page) => {
  // The page replaces so much of the DOM that a file cannot be handed to it.
  for await (const piece of createReadStream(process.argv[3], { encoding: 'utf8', highWaterMark: 1 << 22 }))
    await page.evaluate((text) => void (window.pieces ??= []).push(text), piece);
  const lines = await page.evaluate(() => {
    const model = new tr.Model();
    new tr.importer.Import(model).importTraces([window.pieces.splice(0).join('')]);
    const spans = model.getAllThreads().reduce((sum, thread) => sum + thread.sliceGroup.length, 0);
    return [spans, ...new Set(model.importWarnings.map((warning) => warning.type))];
  });
  console.log(lines.join('\n'));
});
