// Images of several channels, with empty pixels and stated sizes, from the drop to the exports.
import { strToU8, zipSync } from "fflate";
import { expect, rows, test, textonic } from "./app.js";
import { greyOf, readMask, seededRandom, upload, writeTree } from "./pictures.js";
import { tiff } from "./tiff.js";
import { readFileSync } from "node:fs";

const SIDE = 128;
const EMPTY_ROWS = 30;
const WITH_DATA = SIDE * (SIDE - EMPTY_ROWS);

/** Noise, and then brick beside gravel. The top rows have no data. */
function channels(number, gain, tags) {
  const random = seededRandom(number + 1);
  const planes = [() => random(256), (x, y) => greyOf(x < SIDE / 2 ? "brick" : "gravel", x + 130 * number, y)];
  return tiff(
    planes.map((grey) => ({
      width: SIDE,
      height: SIDE,
      values: Uint16Array.from({ length: SIDE * SIDE }, (_, at) =>
        at < SIDE * EMPTY_ROWS ? 65535 : gain * grey(at % SIDE, Math.floor(at / SIDE)),
      ),
      tags: { 42113: "65535", ...tags },
    })),
  );
}

const ome = (sizes) =>
  `<OME><Image><Pixels SizeC="2" ${sizes}><Channel Name="Noise"/><Channel Name="Stone"/></Pixels></Image></OME>`;

/** The square microns of a pixel of each image, by the downloaded areas. */
async function pixelAreas(app) {
  const table = rows((await app.measurements("Areas (CSV)")).bytes).slice(1);
  const images = [...new Set(table.map(([image]) => image))].map((image) => table.filter(([own]) => own === image));
  const sum = (own, column) => own.reduce((total, row) => total + Number(row[column]), 0);
  for (const own of images) expect(sum(own, 2)).toBe(WITH_DATA);
  return images.map((own) => Math.round(sum(own, 4) / WITH_DATA));
}

test("channels, empty pixels, pixel sizes and the intensity range", async ({ app, page }) => {
  await app.add([
    upload("a.tif", channels(0, 16, { 270: ome('PhysicalSizeX="2" PhysicalSizeY="3"') })),
    upload("b.tif", channels(1, 16, { 270: ome(""), 282: 254 })),
  ]);
  await expect(page.getByTestId("image-count")).toHaveText("2 images");
  // Patches of three pixels, of which the first ten rows are empty.
  await expect(page.getByText(`${(2 * 43 * 33).toLocaleString("en")} patches`).first()).toBeVisible();
  const inColour = await app.pixels("image");
  await app.choose("Channels shown", "Stone");
  await expect.poll(() => app.pixels("image")).not.toBe(inColour);
  await app.press("Control+z");
  await expect.poll(() => app.pixels("image")).toBe(inColour);

  await app.drag("image", [0.2, 0.05], [0.2, 0.95]);
  await app.name("brick");
  await app.drag("image", [0.8, 0.05], [0.8, 0.95]);
  await app.name("gravel");
  await app.click("Settings");
  await page.getByRole("checkbox", { name: "Noise" }).uncheck();
  await page.getByRole("checkbox", { name: "Stone" }).click();
  await app.alerts("at least one channel");
  await expect(page.getByRole("checkbox", { name: "Stone" })).toBeChecked();
  await app.press("Escape");

  const masks = (await app.export("Download masks")).unzip();
  for (const name of ["a", "b"]) {
    const { mask } = readMask(masks[`masks/${name}.png`]);
    expect(mask.lastIndexOf(255) + 1).toBe(SIDE * EMPTY_ROWS);
    expect(mask.filter((id, at) => id === (at % SIDE < SIDE / 2 ? 1 : 2)).length).toBeGreaterThan(0.8 * WITH_DATA);
  }
  const model = await app.export("Download model");
  const folder = writeTree(`${app.folder}/new`, { "b.tif": channels(1, 16, { 270: ome("") }) });
  textonic("predict", model.path, folder, "-o", `${app.folder}/out`);
  const { mask: ofCommand } = readMask(readFileSync(`${app.folder}/out/masks/b.png`));
  expect(readMask(masks["masks/b.png"]).mask.filter((id, at) => id !== ofCommand[at]).length).toBeLessThan(50);

  await app.tab("Measure");
  expect(await pixelAreas(app)).toEqual([6, 0]);
  await app.click("Use it as the pixel size");
  await page.reload();
  await app.idle();
  await app.tab("Measure");
  expect(await pixelAreas(app)).toEqual([6, 10_000]);

  await app.tab("Label");
  await app.add([upload("c.tif", channels(2, 250, { 270: ome("") })), upload("d.png", masks["masks/a.png"])]);
  await app.alerts("d.png", "lacks channel 2 (Stone)");
  await app.tab("Results");
  await expect(page.locator(".banner.doubt li")).toHaveText([/^c.tif: its values are far above/]);
});

test("a project of format 1 keeps its channels as pages, and gets its instrument's pixel size", async ({
  app,
  page,
}) => {
  const file = channels(0, 16, { 270: ome(""), 282: 64, 34682: "[Scan]\nPixelWidth=2e-6\n" });
  await app.add([upload("a.tif", file)]);
  const original = Object.keys((await app.export("Download project")).unzip()).find((path) =>
    path.startsWith("files/"),
  );
  const hash = original.slice("files/".length);
  const image = {
    name: "a.tif",
    pages: 2,
    width: SIDE,
    height: SIDE,
    colour: false,
    deep: true,
    microns_per_pixel: 396.875,
    excluded: false,
  };
  const records = {
    settings: { recipe: { patch: 8, range: { black: 0, white: 4095 } } },
    classes: [1, 2].map((id) => ({ id, name: `class ${id}`, colour: `#${id}0${4 * id}0ff` })),
    [`images/${hash}-0`]: image,
    [`images/${hash}-1`]: image,
    [`labels/${hash}-1`]: [[SIDE, [1, 2].map((id) => [SIDE / 2, id, 4])]],
  };
  const json = (value) => strToU8(JSON.stringify(value));
  const project = zipSync({
    "textonic.json": json({
      format: "textonic-project",
      version: 1,
      name: "Old",
      records: Object.keys(records).length,
    }),
    [original]: file,
    ...Object.fromEntries(Object.entries(records).map(([key, value]) => [`records/${key}.json`, json(value)])),
  });
  await app.add([upload("old.textonic-project", project)]);
  await expect(page.getByTestId("image-count")).toHaveText("2 images");
  await app.tab("Measure");
  expect(await pixelAreas(app)).toEqual([4, 4]);
});
