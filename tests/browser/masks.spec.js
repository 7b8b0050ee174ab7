// The mask on the screen, in the download and in the figures is one mask.
import { expect, rows, test } from "./app.js";
import { grid, tintOf } from "./canvas.js";
import { MATERIALS, readMask, shareEqual } from "./pictures.js";

const SIZE = [512, 512];
const pixels = Array.from({ length: 512 * 512 }, (_, at) => [at % 512, at >> 9]);
const count = (mask, id) => mask.filter((own) => own === id).length;
const exported = async (app, prepare) => (await app.export("Download masks", prepare)).unzip();
const firstMask = (files) => readMask(files["masks/all-three.png"]).mask;

async function overlay(app, option) {
  await app.choose("Overlay", option);
  await app.idle();
  return app.image(SIZE);
}

test("strokes, ignored nodes and the viewer's detail reach the download and the areas", async ({ app, page }) => {
  await app.labelMaterials();
  const nodes = await app.nodes();
  await app.drag("map", [0.06, 0.06], [0.06, 0.94]);
  await app.press("Alt+x");
  const ignored = nodes.filter(({ x }) => x === 0).flatMap((node) => node.patches);
  await app.show("all-three.jpg");

  // A thin line of gravel across the bricks.
  await app.press("3", "b");
  await page.getByRole("slider", { name: "Size" }).fill("1");
  await app.drag("image", [0.1, 0.05], [0.9, 0.05]);
  await app.press("v");
  await app.choose("Detail", "Patches");
  await app.idle();

  const files = await exported(app);
  const mask = firstMask(files);
  const line = mask.subarray(25 * 512 + 60, 25 * 512 + 450);
  expect(new Set(line)).toEqual(new Set([3]));
  for (const { image, centre } of ignored.filter(({ centre }) => centre[1] > 32)) {
    const own = readMask(files[`masks/${image.replace("jpg", "png")}`]).mask;
    expect(own[512 * centre[1] + centre[0]]).toBe(255);
  }
  const isAsItsPatch = ([x, y]) => y < 32 || mask[512 * y + x] === mask[512 * (y & ~15) + (x & ~15)];
  expect(pixels.every(isAsItsPatch), "the detail is that of the viewer").toBe(true);

  const [bare, shown] = [await overlay(app, "Image only"), await overlay(app, "Result")];
  const palette = { ...(await app.palette()), Ignored: [70, 70, 76] };
  // The first row would meet the white rim of the stroke.
  const points = grid(SIZE, 32)
    .map((point) => point.map(Math.floor))
    .filter(([, y]) => y > 32);
  const tints = points.map((point) => tintOf(bare.at(...point), shown.at(...point), palette));
  const names = points.map(([x, y]) => MATERIALS[mask[512 * y + x] - 1] ?? "Ignored");
  expect(shareEqual(tints, names)).toBeGreaterThan(0.98);

  const shares = [1, 2, 3].map((id) => (count(mask, id) / (mask.length - count(mask, 255))).toFixed(6));
  expect(rows(files["predictions.csv"])[1].slice(1, 4)).toEqual(shares);
  await app.tab("Measure");
  const areas = rows((await app.measurements("Areas (CSV)")).bytes).slice(1, 4);
  expect(areas.map((row) => [Number(row[2]), row[3]])).toEqual(shares.map((share, at) => [count(mask, at + 1), share]));

  await app.tab("Label");
  await app.press("Control+z", "Control+z");
  await app.open();
  const sizes = (all) => all.map(({ x, y, patches }) => [x, y, patches.length]);
  expect(sizes(await app.nodes()), "ignored nodes keep their samples over a reload").toEqual(sizes(nodes));
  await app.menu("Map of…", "Everything, rebuilt");
  await app.open();
  await app.press("a");
  expect(await app.selected()).toBe(4096 - ignored.length);
  await app.menu("Map of…", "Class: Ignored");
  await app.press("a", "Delete");
  await app.press("Escape", "Escape");
  await app.press("a");
  expect(await app.selected(), "clearing the mark brings them back").toBe(4096);
});

test("one class is told from the unknown, and suggestions are not my labels", async ({ app, page }) => {
  await app.example("Materials");
  await app.drag("image", [0.1, 0.06], [0.9, 0.06], [0.9, 0.2], [0.1, 0.2]);
  await app.name("brick");
  const files = await exported(app);
  const shareOfBrick = (name) => count(readMask(files[`masks/${name}.png`]).mask, 1) / 512 ** 2;
  expect(shareOfBrick("brick")).toBeGreaterThan(0.7);
  expect(shareOfBrick("grass")).toBeLessThan(0.1);
  const row = rows(files["predictions.csv"]).find(([name]) => name.endsWith("all-three.jpg"));
  expect(row[1]).toBe(shareOfBrick("all-three").toFixed(6));

  const [labelled] = await app.counts();
  await app.help("Propose classes");
  const own = await exported(app, async () => {
    await page.getByText("What goes in the zip").click();
    await app.choose("Made from", "My labels alone");
  });
  expect(Object.keys(own).filter((name) => name.startsWith("masks/"))).toEqual(["masks/all-three.png"]);
  expect(count(firstMask(own), 255)).toBe(512 ** 2 - 16 ** 2 * labelled);
});

test("no tool or setting changes or keeps labels in silence", async ({ app, page }) => {
  await app.labelMaterials();
  const counts = await app.counts();
  await app.press("2", "g");
  await app.drag("image", [0.5, 0.15]);
  await expect(app.notices()).toContainText("kept a label");
  expect((await app.counts())[0]).toBe(counts[0]);
  await page.keyboard.down("Shift");
  await app.drag("image", [0.5, 0.15]);
  await page.keyboard.up("Shift");
  expect((await app.counts())[0]).toBeLessThan(counts[0]);
  await app.press("Control+z", "Control+z");

  await app.show("brick.jpg");
  const bare = await overlay(app, "Image only");
  expect((await overlay(app, "Result")).at(256, 256)).not.toEqual(bare.at(256, 256));
  await app.menu("Image", "Exclude this image");
  expect((await app.image(SIZE)).at(256, 256), "an excluded image has no result").toEqual(bare.at(256, 256));
  await app.click("Undo");

  await app.click("Settings");
  await app.fill("Patch size, in scaled pixels", "32");
  await app.choose("Scale", "Fitted: photographs");
  await expect(page.getByRole("textbox", { name: "Patch size, in scaled pixels" })).toHaveValue("32");
  await app.choose("Each sample is", "A whole image: I want one class each");
  await app.press("Escape");
  await app.show("all-three.jpg");
  await app.press("3");
  expect(await app.counts()).toEqual([0, 0, 1, 0]);
  await app.click("Settings");
  await app.choose("Each sample is", "A patch: I want masks");
  await expect(page.getByRole("textbox", { name: "Patch size, in scaled pixels" })).toHaveValue("32");
  await app.press("Escape", "Control+z");
  await app.open();
  await app.click("Settings");
  await app.choose("Each sample is", "A patch: I want masks");
  await app.fill("Patch size, in scaled pixels", "16");
  await app.press("Escape");
  expect(await app.counts()).toEqual(counts);
});
