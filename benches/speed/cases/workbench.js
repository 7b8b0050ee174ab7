// The Label tab and its exports, on one photo and on a project of about 20,000 patches.
import { ONE_FRAME, median } from "../clock.js";
import { PHOTO, photos } from "../inputs.js";
import { sized } from "../options.js";
import { lowerHalfChange } from "../probe.js";
import { scikitImage } from "../references.js";
import { attempt, counted, timing } from "../report.js";
import { METHODS, labelThreeClasses, timeExport, timeGestures } from "../steps.js";
import { inTab } from "../tab.js";

/** @typedef {(tab: import("../tab.js").Tab, input: string) => Promise<void>} Part */

const DETAILS = ["Patches, each by itself", "Patches, with context", "A disc around each pixel", "Pixel by pixel"];
const MASKS = "Coloured masks";
const PRODUCTS = [
  MASKS,
  "Id masks (grey PNG)",
  "One mask for each class",
  "Probabilities (TIFF)",
  "Outlines (GeoJSON)",
  "Overlays on the images",
  "COCO annotations",
];

/** @type {Part} */
async function maps(tab, input) {
  const { app, time } = tab;
  await app.click("Lasso");
  await app.lasso("map", [0.01, 0.01, 0.5, 0.99]);
  const chosen = counted(await app.selected(), "selected");
  timing(["Drill down", "page", `${input}, ${chosen}`], (await time(() => app.click("Drill down"))).seconds, ONE_FRAME);
  timing(["SOM", "page", input], (await time(() => app.menu("Map of…", "Everything, rebuilt"))).seconds, ONE_FRAME);
  timing(["Isomap", "page", input], (await time(() => app.click("Isomap"))).seconds, ONE_FRAME);
  await timeGestures(tab, input);
}

/** @type {Part} */
async function labels(tab, input) {
  const { page, app, time } = tab;
  await labelThreeClasses(tab);
  await app.press("Escape", "b");
  const [previews, saves, models] = /** @type {number[][]} */ ([[], [], []]);
  // Each stroke gives a cell's class to its neighbour, so the mask must change, and also far below the stroke.
  for (const column of sized([0, 1, 2], [0])) {
    await app.press(`${1 + ((column + 1) % 3)}`);
    const change = await page.getByTestId("image").first().evaluateHandle(lowerHalfChange);
    const { seconds, saved } = await time(() =>
      app.drag("image", [0.04 + column / 4, 0.32], [0.21 + column / 4, 0.32]),
    );
    previews.push(await change.evaluate((own) => own.seconds));
    saves.push(saved);
    models.push(seconds);
  }
  const peer = await scikitImage(PHOTO);
  timing(["Label, to the new preview", "page", input], median(previews), peer, { least: 8 });
  timing(["Label, to saved", "page", input], median(saves), ONE_FRAME);
  timing(["Label, to the full model and all predictions", "page", input], median(models), peer);
  const undone = await time(() => app.press("Control+z"));
  timing(["Undo, to saved", "page", input], undone.saved, ONE_FRAME);
  timing(["Undo, to the full model and all predictions", "page", input], undone.seconds, peer);
}

/** @type {Part} */
async function learning({ app, time }, input) {
  const peer = await scikitImage(PHOTO);
  /** @type {(work: string, act: () => Promise<unknown>) => Promise<void>} */
  const step = async (work, act) => timing([work, "page", input], (await time(act)).seconds, peer);
  await step("Active learning: a round of questions", () => app.help("Suggest what to label"));
  await app.click("Stop");
  await app.click("Settings");
  for (const method of METHODS) await step(`Train and classify: ${method}`, () => app.choose("Method", method));
  for (const detail of DETAILS)
    await step(`Train, and mask one photo: ${detail}`, () => app.choose("Masks are made of", detail));
  await app.press("Escape");
}

/** @type {Part} */
async function downloads(tab, input) {
  const { page, app } = tab;
  /** @param {string} product */
  const only = async (product) => {
    await page.getByText("What goes in the zip").click();
    await page.getByRole("checkbox", { name: MASKS }).uncheck();
    await page.getByRole("checkbox", { name: product }).check();
  };
  for (const product of PRODUCTS) await timeExport(tab, product, input, "Download masks", () => only(product));
  const labelled = () =>
    only("Patches, a folder for each class").then(() => app.choose("Made from", "My labels alone"));
  await timeExport(tab, "labelled patches", input, "Download masks", labelled);
  for (const name of ["shares", "model", "page", "project"]) await timeExport(tab, name, input, `Download ${name}`);
  for (const name of ["Map PNG", "Coordinates CSV", "Coordinates NPY", "Features CSV", "Features NPY"])
    await timeExport(tab, name, input, name, () => page.getByText("The map and its numbers").click());
}

/** @param {number} count */
const workbenchOf = (count) =>
  inTab(async (tab) => {
    const { seconds } = await tab.add(await photos(count));
    const input = counted(await tab.total("patch"), "patches");
    timing(["Import, to the map", "page", input], seconds, await scikitImage(PHOTO, { count }));
    await attempt("Maps", () => maps(tab, input));
    await tab.app.press("Escape");
    await tab.app.click("SOM");
    for (const part of [labels, learning, downloads]) await attempt(part.name, () => part(tab, input));
    timing(["Reopen, with its model", "page", input], (await tab.reopen()).seconds, await scikitImage(PHOTO));
  });

export const workbench = () => workbenchOf(sized(7, 2));
export const smallWorkbench = () => workbenchOf(1);
