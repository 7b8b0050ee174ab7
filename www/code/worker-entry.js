// A worker's side of src/app/platform/pool.rs: the compiled engine arrives once, and jobs arrive one at a time.
import init, { run } from "./worker.js";

/** @type {(module: WebAssembly.Module) => void} */
let receive = () => {};
const engine = new Promise((received) => (receive = received)).then((module) => init({ module_or_path: module }));
/** @type {string | undefined} */
let panic;
let lastReport = 0;
let pixels = new Uint8Array(0);

Object.assign(self, {
  /** @type {(stage: string, done: number, total: number) => void} */
  reportProgress(stage, done, total) {
    if (performance.now() - lastReport < 100) return;
    lastReport = performance.now();
    postMessage(["progress", stage, done, total]);
  },
  reportPanic: (/** @type {string} */ message) => (panic = message),
});

/**
 * RGBA as the frame is displayed: the browser applies its video range and colour matrix.
 * @param {VideoFrame | ImageBitmap} frame
 * @returns {Promise<[Uint8Array, number]>}
 */
async function read(frame) {
  const [width, height] =
    "displayWidth" in frame ? [frame.displayWidth, frame.displayHeight] : [frame.width, frame.height];
  if (pixels.length !== 4 * width * height) pixels = new Uint8Array(4 * width * height);
  const video =
    typeof VideoFrame === "undefined" || frame instanceof VideoFrame ? frame : new VideoFrame(frame, { timestamp: 0 });
  try {
    const isUpright = "visibleRect" in video && !Reflect.get(video, "rotation") && !Reflect.get(video, "flip");
    if (isUpright && video.visibleRect?.width === width && video.visibleRect.height === height) {
      // A browser that cannot convert, as Safari, never reads the format, and copies the frame's own instead.
      let converts = false;
      const options = {
        get format() {
          converts = true;
          return /** @type {const} */ ("RGBA");
        },
      };
      const planes = await video.copyTo(pixels, options).catch(() => []);
      if (converts && planes.length === 1) return [pixels, width];
    }
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(width, height).getContext("2d")
    );
    context.drawImage(video, 0, 0, width, height);
    return [new Uint8Array(context.getImageData(0, 0, width, height).data.buffer), width];
  } finally {
    video.close();
    frame.close();
  }
}

addEventListener("message", async ({ data }) => {
  if (data instanceof WebAssembly.Module) return receive(data);
  const [request, blobs, frame] = data;
  try {
    const [rgba, width] = frame ? await read(frame) : [undefined, 0];
    const { memory } = await engine;
    lastReport = performance.now();
    const [reply, blob] = run(request, blobs, rgba, width);
    postMessage(["done", reply, blob, memory.buffer.byteLength], { transfer: [reply.buffer] });
  } catch (error) {
    // A failed allocation traps without a panic.
    postMessage([
      "crash",
      panic ?? (error instanceof WebAssembly.RuntimeError ? "it ran out of memory" : String(error)),
    ]);
  }
});
