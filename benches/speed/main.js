// Runs the cases that the command line names. Tables go to standard output, and all else to standard error.
import { classifiers } from "./cases/classifiers.js";
import { decoding } from "./cases/decoding.js";
import { defects } from "./cases/defects.js";
import { features, native, pageFeatures } from "./cases/features.js";
import { live, liveMemory } from "./cases/live.js";
import { maps } from "./cases/maps.js";
import { masks } from "./cases/masks.js";
import { network, networkMemory } from "./cases/network.js";
import { manyObjects, objects } from "./cases/objects.js";
import { pixels } from "./cases/pixels.js";
import { project, workers } from "./cases/project.js";
import { hugeImage, hugeIsomap, hugeSom, manyImages, manyPhotos } from "./cases/scale.js";
import { pageWholeImages, wholeImages } from "./cases/whole.js";
import { smallWorkbench, workbench } from "./cases/workbench.js";
import { options } from "./options.js";
import { stopPython } from "./python.js";
import { attempt, duration, heading, table, tally } from "./report.js";

const USUAL = {
  project,
  workers,
  workbench,
  live,
  native,
  features,
  decoding,
  maps,
  classifiers,
  masks,
  pixels,
  objects,
  network,
  defects,
  "whole-images": wholeImages,
  "page-whole-images": pageWholeImages,
  "page-features": pageFeatures,
  "small-workbench": smallWorkbench,
};
const LONG = {
  "many-photos": manyPhotos,
  "many-images": manyImages,
  "many-objects": manyObjects,
  "huge-image": hugeImage,
  "huge-som": hugeSom,
  "huge-isomap": hugeIsomap,
  "live-memory": liveMemory,
  "network-memory": networkMemory,
};
const CASES = new Map(Object.entries({ ...USUAL, ...LONG }));

const USAGE = `usage: benches/run [--quick] [--photos FOLDER] [--dist FOLDER] [--textonic FILE] [all | CASE...]
By default: ${Object.keys(USUAL).join(" ")}
Only by name: ${Object.keys(LONG).join(" ")}`;

const asked = options.cases.flatMap((name) => (name === "all" ? [...CASES.keys()] : [name]));
const unknown = asked.filter((name) => !CASES.has(name));
if (options.help || unknown.length > 0) {
  console.error(options.help ? USAGE : `error: no such case: ${unknown.join(" ")}\n${USAGE}`);
  process.exit(options.help ? 0 : 2);
}

heading();
for (const name of asked.length > 0 ? asked : Object.keys(USUAL)) {
  const start = performance.now();
  table(name);
  await attempt(name, () => CASES.get(name)?.());
  console.error(`${name} took ${duration((performance.now() - start) / 1000)}`);
}
stopPython();
console.error(`${tally.missed} targets missed, ${tally.failed} steps failed`);
process.exitCode = tally.failed > 0 ? 1 : 0;
