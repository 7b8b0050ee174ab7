// Node's fetch cannot read files, so here the wasm and the weights are read from the disk.
import { readFile } from "node:fs/promises";
import init, { loadNetwork as load } from "./textonic.js";

export * from "./textonic.js";

/** @type {typeof init} */
export default async (source) =>
  init(source ?? { module_or_path: await readFile(new URL("textonic_bg.wasm", import.meta.url)) });

/** @type {typeof load} */
export const loadNetwork = async (weights) =>
  load(weights ?? (await readFile(new URL("dinov2-small.safetensors", import.meta.url))));
