// Functions that run inside the page, where the clock is free of the driver's delays. Each must stand alone.

/**
 * Milliseconds on the page's clock.
 * @typedef {object} Marks
 * @property {number} input the last click, key, release or change
 * @property {number} done the last of: the frame after that input, the end of the work, a download's start
 * @property {number} saved
 * @property {number} blocked the long tasks since the input, past their first 50 ms
 * @typedef {Window & typeof globalThis & { marks: Marks }} Probed
 */

export function installMarks() {
  const marks = { input: 0, done: 0, saved: 0, blocked: 0 };
  Object.assign(window, { marks });
  const finish = () => void (marks.done = performance.now());
  for (const type of ["click", "keydown", "pointerup", "change"]) {
    const start = () => {
      Object.assign(marks, { input: performance.now(), blocked: 0 });
      requestAnimationFrame(() => setTimeout(finish));
    };
    addEventListener(type, start, { capture: true });
  }
  new MutationObserver((changes) => {
    for (const { target } of changes) {
      const element = /** @type {HTMLElement} */ (target);
      if (element.ariaBusy === "false") finish();
      if (element.dataset.state === "Saved") marks.saved = performance.now();
    }
  }).observe(document, { subtree: true, attributeFilter: ["aria-busy", "data-state"] });
  new PerformanceObserver((tasks) => {
    for (const task of tasks.getEntries())
      if (task.startTime + task.duration > marks.input) marks.blocked += task.duration - 50;
  }).observe({ type: "longtask" });
  const { click } = HTMLElement.prototype;
  HTMLAnchorElement.prototype.click = function () {
    finish();
    click.call(this);
  };
}

/** Resolves once the page has been idle for a moment, which a gap between two steps of one job is not. */
export async function settledMarks() {
  const { marks } = /** @type {Probed} */ (window);
  const isIdle = () => document.querySelector("main")?.ariaBusy === "false";
  while (!(isIdle() && marks.done >= marks.input && performance.now() - marks.done > 80)) {
    const crash = document.querySelector(".crash");
    if (crash) throw new Error(crash.textContent ?? "");
    await new Promise((wake) => setTimeout(wake, 40));
  }
  const problem = document.querySelector(".problem");
  if (problem) throw new Error(problem.textContent ?? "");
  return marks;
}

/** The seconds from the last input until the bottom line no longer shows that features are extracted. */
export function extractionEnd() {
  const { marks } = /** @type {Probed} */ (window);
  const line = /** @type {Element} */ (document.querySelector("footer .work"));
  let hasBegun = false;
  /** @type {Promise<number>} */
  const seconds = new Promise((resolve) =>
    new MutationObserver(() => {
      if (line.textContent?.includes("Extracting features")) hasBegun = true;
      else if (hasBegun) resolve((performance.now() - marks.input) / 1000);
    }).observe(line, { subtree: true, childList: true, characterData: true }),
  );
  return { seconds };
}

/**
 * The seconds from the next release of the pointer until the canvas changes below its middle.
 * @param {HTMLCanvasElement} canvas
 */
export function lowerHalfChange(canvas) {
  // Primes, so that the samples do not all fall between the spots of a regular pattern.
  const width = 89;
  const height = 43;
  const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })
  );
  const look = () => {
    copy.clearRect(0, 0, width, height);
    copy.drawImage(canvas, 0, canvas.height / 2, canvas.width, canvas.height / 2, 0, 0, width, height);
    return copy.getImageData(0, 0, width, height).data;
  };
  const before = look();
  const watch = async () => {
    await new Promise((released) => addEventListener("pointerup", released, { capture: true, once: true }));
    for (const start = performance.now(); performance.now() - start < 20_000;) {
      await new Promise(requestAnimationFrame);
      if (look().some((value, at) => value !== before[at])) return (performance.now() - start) / 1000;
    }
    throw new Error("the preview did not change");
  };
  // In an object, so that the caller gets it before it resolves.
  return { seconds: watch() };
}

/**
 * Frames a second, with one event of the gesture in every frame. Without a map, the events go to the body.
 * @param {{ gesture: string, seconds: number }} wish
 */
export async function frameRate({ gesture, seconds }) {
  const target = document.querySelector("[data-testid=map]") ?? document.body;
  const box = target.getBoundingClientRect();
  const radius = Math.min(box.width, box.height) / 4;
  /** @param {number} frame */
  const at = (frame) => ({
    bubbles: true,
    cancelable: true,
    button: gesture === "pan" ? 1 : 0,
    clientX: box.x + box.width / 2 + radius * Math.cos(frame / 20),
    clientY: box.y + box.height / 2 + radius * Math.sin(frame / 20),
  });
  /** @type {(type: string, frame: number) => unknown} */
  const send = (type, frame) =>
    gesture === "zoom"
      ? target.dispatchEvent(new WheelEvent("wheel", { ...at(frame), deltaY: frame % 80 < 40 ? -25 : 25 }))
      : target.dispatchEvent(new PointerEvent(type, at(frame)));
  send("pointerdown", 0);
  const start = await new Promise(requestAnimationFrame);
  let [frames, now] = [0, start];
  while (now - start < 1000 * seconds) {
    send("pointermove", ++frames);
    now = await new Promise(requestAnimationFrame);
  }
  send("pointerup", frames);
  return (1000 * frames) / (now - start);
}

/**
 * Frames a second, while the box is scrolled by that share of its content in every frame.
 * @param {Element} box
 * @param {{ step: number, seconds: number }} wish
 */
export async function scrollRate(box, { step, seconds }) {
  const start = await new Promise(requestAnimationFrame);
  let frames = 0;
  let now = start;
  while (now - start < 1000 * seconds) {
    frames++;
    box.scrollTop = ((frames * step) % 1) * box.scrollHeight;
    now = await new Promise(requestAnimationFrame);
  }
  return (1000 * frames) / (now - start);
}
