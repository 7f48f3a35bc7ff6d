// usage: node catapult.js PAGE TRACE
// Imports the trace in Catapult, chrome://tracing's viewer, whose page Perfetto's UI has as
// assets/catapult_trace_viewer.html. Prints how many spans it has, and each kind of warning.
'use strict';
const withPage = require('./browser');

withPage(process.argv[2], async (page) => {
  await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement('input'), { type: 'file', id: 'in' }));
  });
  await page.setInputFiles('#in', process.argv[3]);
  const lines = await page.evaluate(async () => {
    const model = new tr.Model();
    new tr.importer.Import(model).importTraces([await document.getElementById('in').files[0].text()]);
    const spans = model.getAllThreads().reduce((sum, thread) => sum + thread.sliceGroup.length, 0);
    return [spans, ...new Set(model.importWarnings.map((warning) => warning.type))];
  });
  console.log(lines.join('\n'));
});
