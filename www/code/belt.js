// The camera's example: materials that drift by, cut from the example photos. src/app/platform/camera.rs binds this.
import { playCanvas } from "./camera.js";

/** The last is not taught, so it raises an alarm. */
const MATERIALS = ["grass", "gravel", "brick"];
const SECONDS_OF_EACH = 4;
const FRAMES_OF_EACH = 24;
/** The limit of what is known is tight only where it can be set on another recording. */
const TAKES = 2;
const WIDTH = 400;
const HEIGHT = 300;

/** @param {string} name */
async function photo(name) {
  const image = Object.assign(new Image(), { src: `examples/materials/${name}.jpg` });
  await image.decode();
  return image;
}

const newCanvas = () => Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });

/**
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLImageElement} image
 * @param {number} seconds
 */
function draw(canvas, image, seconds) {
  const left = ((image.width - WIDTH) * (1 + Math.sin(0.9 * seconds))) / 2;
  const top = ((image.height - HEIGHT) * (1 + Math.cos(0.55 * seconds))) / 2;
  canvas.getContext("2d")?.drawImage(image, -Math.round(left), -Math.round(top));
}

/**
 * Frames of the taught materials, each with its path: material, take and number.
 * @returns {Promise<[string, Blob][]>}
 */
export async function beltFrames() {
  const canvas = newCanvas();
  /** @type {[string, Blob][]} */
  const frames = [];
  for (const name of MATERIALS.slice(0, -1)) {
    const image = await photo(name);
    for (let frame = 0; frame < FRAMES_OF_EACH; frame++) {
      draw(canvas, image, frame);
      // Chromium can put toBlob off for seconds.
      const bytes = Uint8Array.from(atob(canvas.toDataURL().split(",")[1]), (byte) => byte.charCodeAt(0));
      frames.push([
        `${name}/take ${1 + Math.floor((TAKES * frame) / FRAMES_OF_EACH)}/${frame + 1}.png`,
        new Blob([bytes]),
      ]);
    }
  }
  return frames;
}

/**
 * @param {HTMLVideoElement} video
 * @param {import("./camera.js").OnFrame} onFrame
 */
export function playBelt(video, onFrame) {
  const canvas = newCanvas();
  const painter = Promise.all(MATERIALS.map(photo)).then(
    (photos) => (/** @type {number} */ seconds) =>
      draw(canvas, photos[Math.floor(seconds / SECONDS_OF_EACH) % photos.length], seconds),
  );
  return playCanvas(video, canvas, painter, onFrame);
}
