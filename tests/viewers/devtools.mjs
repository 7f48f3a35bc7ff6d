// Loads a .cpuprofile as the Performance panel of Chrome's DevTools does, and prints what it would show.
// Times are in microseconds.
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';

const root = pathToFileURL(`${process.env.NODE_PATH}/@paulirish/trace_engine/`).href;
await import(root + 'analyze-trace.mjs'); // for the browser's classes that the engine uses
const Trace = await import(root + 'models/trace/trace.js');

const profile = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const trace = Trace.Helpers.SamplesIntegrator.SamplesIntegrator.createFakeTraceFromCpuProfile(profile, 1);
const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(trace.traceEvents, {metadata: trace.metadata});

const {data} = model.parsedTrace();
const [[{parsedProfile, profileCalls}]] = [...data.Samples.profilesInProcess.values()].map(ids => [...ids.values()]);
const self = {};
parsedProfile.samples.forEach((id, index) => {
  const name = parsedProfile.nodeById(id).functionName;
  self[name] = (self[name] ?? 0) + 1000 * (parsedProfile.timestamps[index + 1] - parsedProfile.timestamps[index]);
});
console.log(JSON.stringify({
  length: data.Meta.traceBounds.range,
  hits: parsedProfile.totalHitCount,
  samples: parsedProfile.samples.length,
  calls: profileCalls.length,
  self,
}));
