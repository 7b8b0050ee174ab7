// Masks that the pixel stage draws: after a stroke in the page, and from masks in the command and the module.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fastest, median } from "../clock.js";
import { command, loadModule } from "../engine.js";
import { PHOTO, micrograph, pixels as photoPixels, sizeOf } from "../inputs.js";
import { newFolder, sized } from "../options.js";
import { lowerHalfChange } from "../probe.js";
import { scikitImage } from "../references.js";
import { attempt, timing } from "../report.js";
import { inTab } from "../tab.js";

const SIDE = sized(1024, 256);
const SIZE = sizeOf(SIDE, SIDE);
const TAUGHT = 4;

/** @type {(column: number, row: number) => number[]} the middle of a spot, in shares of the image */
const spot = (column, row) => [column, row].map((cell) => (32 * cell + 16) / SIDE);

const strokes = () =>
  inTab(async ({ page, app, add, time }) => {
    await add((await micrograph(SIDE)).slice(0, 1));
    await app.name("ground");
    await app.press("b");
    await page.getByRole("slider", { name: "Size" }).fill("1");
    await app.drag("image", [0.1, 64 / SIDE], [0.9, 64 / SIDE]);
    await app.name("spot");
    await app.drag("image", spot(1, 0));
    /** @param {() => Promise<unknown>} act */
    const untilShown = async (act) => {
      const change = await page.getByTestId("image").first().evaluateHandle(lowerHalfChange);
      await time(act);
      return change.evaluate((own) => own.seconds);
    };
    const seconds = [];
    for (const column of [2, 3, 4, 5, 6]) seconds.push(await untilShown(() => app.drag("image", spot(column, 2))));
    const peer = await scikitImage(PHOTO);
    timing(["Stroke, to its pixels on the screen", "page", SIZE.words], median(seconds), peer, { least: 8 });
  });

/** A model of the micrographs' masks, and the seconds that it took. */
async function pixelModel() {
  const rows = ["image,mask"];
  for (let number = 0; number < TAUGHT; number++) rows.push((await micrograph(SIDE, number)).join());
  const table = join(newFolder(), "micrographs.csv");
  writeFileSync(table, rows.join("\n"));
  return command(["train", table], { output: "model.textonic" });
}

async function masks() {
  const { seconds, path } = await pixelModel();
  timing(["`train`", "command", `${TAUGHT} of ${SIZE.words}`], seconds, await scikitImage(SIZE, { count: TAUGHT }));
  const model = (await loadModule()).Model.load(readFileSync(path));
  for (const size of [SIZE, PHOTO]) {
    const image = await photoPixels(size, "grey8");
    const classified = fastest(() => model.classify(image));
    timing(["Mask", "module", size.words], classified, await scikitImage(size));
  }
  model.free();
  const predicted = command(["predict", path, (await micrograph(SIDE))[0]], { output: "out", threads: 1 });
  timing(["Mask", "command", SIZE.words], predicted.seconds, await scikitImage(SIZE));
}

export async function pixels() {
  for (const part of [strokes, masks]) await attempt(part.name, part);
}
