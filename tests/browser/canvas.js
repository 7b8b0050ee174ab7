// Reads what a canvas shows, in the terms of what it stands for: an image's pixels, a map's nodes, a class's tint.
import { PNG } from "pngjs";

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const distance = (a, b) => Math.max(...[0, 1, 2].map((channel) => Math.abs(a[channel] - b[channel])));
export const blend = (under, over, opacity) =>
  [0, 1, 2].map((channel) => under[channel] + opacity * (over[channel] - under[channel]));
export const parseColour = (css) => css.match(/\d+/g).slice(0, 3).map(Number);

/** A copy of a canvas's pixels, with content of `size` units fitted into its middle. */
export class Snapshot {
  static async of(canvas, size, padding = 0) {
    const address = await canvas.evaluate((own) => own.toDataURL());
    return new Snapshot(PNG.sync.read(Buffer.from(address.split(",")[1], "base64")), size, padding);
  }

  constructor(pixels, [width, height], padding) {
    this.pixels = pixels;
    this.scale = Math.min((pixels.width - 2 * padding) / width, (pixels.height - 2 * padding) / height);
    this.left = (pixels.width - this.scale * width) / 2;
    this.top = (pixels.height - this.scale * height) / 2;
  }

  /** Red, green, blue and alpha at a point of the content. */
  at(x, y) {
    const column = Math.floor(this.left + x * this.scale);
    const row = Math.floor(this.top + y * this.scale);
    const start = 4 * (row * this.pixels.width + column);
    return [...this.pixels.data.subarray(start, start + 4)];
  }

  /** The colours on a grid of `steps` by `steps` points within a rectangle of the content. */
  within([x, y, width, height], steps = 8) {
    return grid([width, height], steps).map(([right, down]) => this.at(x + right, y + down));
  }

  meanWithin(rectangle) {
    const colours = this.within(rectangle);
    return [0, 1, 2].map((channel) => mean(colours.map((colour) => colour[channel])));
  }

  /** A SOM node's colour, from the corner that its number, its mark of selection and its borders leave free. */
  ofNode({ x, y }) {
    return this.meanWithin([x + 0.76, y + 0.76, 0.1, 0.1]);
  }
}

/** The centres of the cells when `size` is cut into `steps` by `steps`. */
export const grid = ([width, height], steps) =>
  Array.from({ length: steps * steps }, (_, cell) => [
    ((cell % steps) + 0.5) * (width / steps),
    (Math.floor(cell / steps) + 0.5) * (height / steps),
  ]);

/** What is left of a colour under a result at its usual opacity, which drains it towards its own grey. */
export const drained = (colour) =>
  blend(colour, Array(3).fill(0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]), 120 / 170);

/** Which of the palette's colours was laid over `bare` to give `shown`, at least 30% opaque. Undefined for none. */
export function tintOf(bare, shown, palette) {
  const explains = (colour) => {
    const towards = [0, 1, 2].map((channel) => colour[channel] - bare[channel]);
    const moved = towards.map((step, channel) => step * (shown[channel] - bare[channel]));
    const opacity = mean(moved) / mean(towards.map((step) => step * step));
    return opacity >= 0.3 && distance(blend(bare, colour, opacity), shown) <= 4;
  };
  return Object.keys(palette).find((key) => explains(palette[key]));
}

const VIRIDIS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];

/** The colour that the page's scales give to a value from 0 to 1. */
export function scaleColour(value) {
  const stop = Math.min(Math.floor(4 * value), 3);
  return blend(VIRIDIS[stop], VIRIDIS[stop + 1], 4 * value - stop);
}

/** The value from 0 to 1 that a colour stands for, when it is laid over `under`. NaN if it is not on the scale. */
export function scaleValue(colour, under = [0, 0, 0], opacity = 1) {
  const errors = Array.from({ length: 101 }, (_, step) =>
    distance(blend(under, scaleColour(step / 100), opacity), colour),
  );
  const least = Math.min(...errors);
  return least <= 4 ? errors.indexOf(least) / 100 : NaN;
}

/** The nodes that a selection leaves bright, where the others have faded towards the panel's white. */
export const litNodes = (nodes, before, after) =>
  nodes.filter((node) => {
    const [plain, shown] = [before.ofNode(node), after.ofNode(node)];
    return distance(shown, plain) < distance(shown, blend(plain, [255, 255, 255], 0.38));
  });

/** Run in the page before it loads: keeps in `canvas.texts` what each canvas has had written since it was cleared. */
export function recordTexts() {
  const context = CanvasRenderingContext2D.prototype;
  const { clearRect, fillText } = context;
  context.clearRect = function (...area) {
    this.canvas.texts = [];
    clearRect.apply(this, area);
  };
  context.fillText = function (text, ...place) {
    this.canvas.texts?.push(text);
    fillText.call(this, text, ...place);
  };
}
