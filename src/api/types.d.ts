/** One (grey) or four (RGBA) values a pixel, row by row. A canvas's `ImageData` is one. Alpha 0 and NaN are empty. */
export interface Image {
  data: Uint8Array | Uint8ClampedArray | Uint16Array | Float32Array | Float64Array;
  width: number;
  height: number;
  /** For an instrument's image: that many values a pixel, up to 16, none of which is alpha. */
  bands?: number;
}

export type Distance = "loglik" | "chi2" | "euclidean" | "hellinger";

/**
 * Loads the pretrained network, which the features `pretrained` and `dinov2` and their models need. Without `weights`,
 * it reads `dinov2-small.safetensors` from beside the module. Call it after the module's default export.
 */
export function loadNetwork(weights?: Uint8Array | ArrayBuffer): Promise<void>;

/** One row of `dims` values for each patch, row by row. Without `patch`, one row for the whole image. */
export function features(
  image: Image,
  options?: { features?: string; patch?: number },
): { rows: number; cols: number; dims: number; values: Float32Array };

/** Trains a self-organizing map. `codebook` has a row for each node, and `nodes` the node of each sample. */
export function som(
  values: Float32Array,
  dims: number,
  options?: {
    width?: number;
    height?: number;
    grid?: "square" | "hex";
    distance?: Distance;
    start?: "pca" | "random";
    neighbourhood?: "gaussian" | "bubble";
    training?: "batch" | "sequential";
    epochs?: number;
    radius?: number;
    firstRadius?: number;
    seed?: number;
  },
): { codebook: Float32Array; nodes: Uint32Array };

/** Lays the rows out in a plane: x, y for each. Separate components are joined by their shortest links. */
export function isomap(
  values: Float32Array,
  dims: number,
  options?: { neighbours?: number; epsilon?: number; distance?: Distance },
): { points: Float32Array; components: number; residualVariance: number };

/** Trains a classifier on rows whose labels are whole numbers. */
export function fit(
  values: Float32Array,
  dims: number,
  labels: ArrayLike<number>,
  options?: {
    classifier?: "auto" | "som" | "knn" | "svm" | "logistic" | "lda" | "network";
    balance?: "auto" | "equal" | "frequency";
    distance?: Distance;
    k?: number;
    c?: number;
    gamma?: number;
    coding?: "one-against-one" | "one-against-all";
    decoding?: "probability" | "hamming" | "loss";
    map?: [width: number, height: number];
    seed?: number;
  },
): Classifier;

export class Classifier {
  private constructor();
  /** `probabilities` has a row for each sample and a column for each label, in rising order. */
  predict(values: Float32Array): { labels: Uint32Array; confidence: Float32Array; probabilities: Float32Array };
  /** Releases the memory now, without waiting for the garbage collector. */
  free(): void;
}

/** `label` is the nearest class even when the texture is `unknown`: far from all that the model was taught. */
export interface Verdict {
  label: string;
  confidence: number;
  unknown: boolean;
  probabilities: Float32Array;
}

/** A class id for each pixel, and 255 outside the model's crop and region. */
export interface Segmentation {
  mask: Uint8Array;
  width: number;
  height: number;
}

/** What counts as an object. By default it is any set of pixels of one class that touch at sides or corners. */
export interface ObjectOptions {
  /** The ids to measure. By default, all. */
  classes?: number[];
  /** The ids of cracks or fibres, whose `length` and `width` are along the skeleton. */
  thin?: number[];
  /** In pixels. */
  minSize?: number;
  fillHoles?: boolean;
  /** Splits objects that touch, by a watershed. */
  split?: boolean;
  skipEdge?: boolean;
  /** In micrometres. Without it, lengths are in pixels. */
  pixelSize?: number;
}

/** The columns of `objects.csv`, each with a value for every object. */
export interface Objects {
  count: number;
  /** Of lengths. Areas are in its square, and `x` and `y` in pixels. */
  unit: "px" | "um" | "m";
  class: Uint8Array;
  pixels: Uint32Array;
  area: Float32Array;
  diameter: Float32Array;
  perimeter: Float32Array;
  length: Float32Array;
  width: Float32Array;
  angle: Float32Array;
  circularity: Float32Array;
  x: Float32Array;
  y: Float32Array;
  touchesEdge: Uint8Array;
}

/** Measures the objects in a model's mask, or in any other. */
export function objects(segmentation: Segmentation, options?: ObjectOptions): Objects;

/** With the rectangle around its outline, and the `pixels` within that. */
export interface Flaw {
  x: number;
  y: number;
  width: number;
  height: number;
  pixels: number;
  score: number;
  /** If the model knows kinds. */
  kind: string | undefined;
}

/** From a model that finds defects. The `mask` is 1 within the flaws, and every score is 1 at the limit. */
export interface Inspection extends Segmentation {
  label: "good" | "defect";
  score: number;
  /** The worst first. */
  flaws: Flaw[];
  /** The heat map: one for each pixel. */
  scores: Float32Array;
}

/** A model file from the app or from `textonic train`. */
export class Model {
  private constructor();
  static load(bytes: Uint8Array | ArrayBuffer): Model;
  readonly classes: { id: number; name: string; colour: string }[];
  /** If so, it classifies only after `loadNetwork`. */
  readonly usesNetwork: boolean;
  /** The part of a camera's frame that it looks at, as shares of the frame. */
  readonly region: [left: number, top: number, right: number, bottom: number] | undefined;
  /** For a still image. It is cut to the `region` only if it has the size of the camera's frames. */
  classify(image: Image): (Verdict | Segmentation | Inspection) & {
    /** Why the answer is in doubt, as for an image far outside the model's intensity range. */
    warning?: string;
  };
  /** For a model of masks: for each of its `classes`, the probability at every pixel. */
  probabilities(image: Image): Float32Array[];
  /** The objects of one of its masks as GeoJSON text, in pixels. */
  outlines(segmentation: Segmentation, options?: ObjectOptions): string;
  /** For a camera or a video. `smoothing` is in seconds, and 0.3 by default. */
  monitor(options?: { smoothing?: number }): Monitor;
  /** Releases the memory now, without waiting for the garbage collector. */
  free(): void;
}

export interface Reading {
  /** A class's name, or "Unknown". A model that finds defects says "good", a kind, or "defect". */
  label: string;
  unknown: boolean;
  /** True for one frame in each stretch of unknown material. */
  alarm: boolean;
  /** For each class its probability, or with patches its share of the area. Empty while `unknown`. */
  shares: Float32Array;
  /** From a model that finds defects, to which a defect is `unknown`. Flaws are placed within its `region`. */
  score?: number;
  flaws?: Flaw[];
}

/** Turns frames into a steady reading, as the app's Live tab does. */
export class Monitor {
  private constructor();
  /** Takes a whole frame of any size, and its time in milliseconds, which must rise. */
  observe(frame: Image, time: number): Reading;
  /** Releases the memory now, without waiting for the garbage collector. */
  free(): void;
}
