// The pretrained network beside ONNX Runtime, and its memory in the page.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { command } from "../engine.js";
import { PHOTO, photo, photos, sizeOf } from "../inputs.js";
import { withPeak } from "../memory.js";
import { newFolder, options, sized } from "../options.js";
import { python } from "../python.js";
import { duration, figure, inBytes, timing } from "../report.js";
import { inTab } from "../tab.js";

const PASS = sized(sizeOf(392, 280), sizeOf(56, 42));
const DIMS = 384;
const MORE_FILES = 12;

/** @param {Buffer} bytes */
const floats = (bytes) => new Float32Array(new Uint8Array(bytes).buffer);

/** @type {(found: ArrayLike<number>, truth: Float32Array) => string} */
function agreement(found, truth) {
  let sum = 0;
  for (let start = 0; start < truth.length; start += DIMS) {
    const expected = truth.subarray(start, start + DIMS);
    const own = expected.map((_, at) => found[start + at]);
    const product = own.reduce((total, value, at) => total + value * expected[at], 0);
    sum += product / Math.hypot(...own) / Math.hypot(...expected);
  }
  return `cosine ${(sum / (truth.length / DIMS)).toFixed(3)}`;
}

/**
 * Run in the page: the best of five passes of a graph in ONNX Runtime Web, or with no graph of the module.
 * @param {{ graph?: string, width: number, height: number }} work
 */
async function timePasses({ graph, width, height }) {
  /** @param {string} name */
  const address = (name) => new URL(name, location.href).href;
  /** @param {string} name */
  const bytes = async (name) => (await fetch(name)).arrayBuffer();
  /** @type {() => Promise<Float32Array>} */
  let pass;
  if (graph) {
    const ort = await import(address("ort/ort.wasm.min.mjs"));
    ort.env.wasm.numThreads = 1;
    const session = await ort.InferenceSession.create(new Uint8Array(await bytes(graph)));
    const patches = new ort.Tensor("float32", new Float32Array(await bytes("patches")), [(width * height) / 196, 588]);
    pass = async () => (await session.run({ patches }))[session.outputNames[0]].data;
  } else {
    const api = await import(address("api/textonic.js"));
    await api.default();
    await api.loadNetwork();
    const image = { data: new Uint8Array(await bytes("pixels")), width, height };
    pass = async () => api.features(image, { features: "dinov2", patch: 14 }).values;
  }
  let seconds = Infinity;
  let values;
  for (let run = 0; run < 5; run++) {
    const start = performance.now();
    values = await pass();
    seconds = Math.min(seconds, (performance.now() - start) / 1000);
    // For the optimising compiler.
    await new Promise((resume) => setTimeout(resume, 100));
  }
  return { seconds, values: Array.from(values ?? []) };
}

export async function network() {
  const site = newFolder();
  const path = await photo(PASS, "rgb8.png");
  cpSync(options.dist, site, { recursive: true });
  cpSync(await photo(PASS, "rgba8.raw"), join(site, "pixels"));
  cpSync(join(process.env.PEER_MODULES ?? "node_modules", "onnxruntime-web/dist"), join(site, "ort"), {
    recursive: true,
  });
  const native = { name: "ONNX Runtime", seconds: await python("dinov2.prepare", path, site) };
  const truth = floats(readFileSync(join(site, "tokens")));

  const { width, height } = PASS;
  /** @param {string} [graph] */
  const inChromium = (graph) => inTab(({ page }) => page.evaluate(timePasses, { graph, width, height }), { site });
  const seconds = Math.min((await inChromium("float.onnx")).seconds, (await inChromium("int8.onnx")).seconds);
  const ours = await inChromium();
  const web = { name: "ONNX Runtime Web", seconds };
  timing(["One pass", "module", PASS.words], ours.seconds, web, { least: 1.6, note: agreement(ours.values, truth) });

  const weights = join(options.dist, "api/dinov2-small.safetensors");
  /** @param {number} count */
  const run = (count) => {
    const args = ["features", ...Array(count).fill(path), "--features", "dinov2", "--patch", "14"];
    return command([...args, "--weights", weights], { output: "rows.npy", threads: 1 });
  };
  const one = run(1);
  const note = agreement(floats(readFileSync(one.path).subarray(-truth.byteLength)), truth);
  const each = (run(1 + MORE_FILES).seconds - one.seconds) / MORE_FILES;
  timing(["One pass", "command", PASS.words], each, native, { least: 1, note });
}

export async function networkMemory() {
  const paths = await photos(sized(220, 2));
  const refine = async (/** @type {import("../tab.js").Tab} */ tab) => {
    const work = async () => {
      const start = performance.now();
      await tab.add(paths);
      await tab.app.click("Accurate");
      await tab.page.locator("main:not([data-refining])").waitFor({ timeout: 1_800_000 });
      await tab.app.click("Show the better map");
      return { seconds: (performance.now() - start) / 1000 };
    };
    return withPeak(tab, work);
  };
  const { seconds, peak } = await inTab(refine, { workers: 6, mayRefine: true });
  const input = `${paths.length} photos of ${PHOTO.words}, six workers`;
  figure(["Import, to the better map", "page", input], duration(seconds));
  figure(["Peak memory", "page", input], inBytes(peak), { target: { words: "2.5 GB", holds: peak <= 2.5e9 } });
}
