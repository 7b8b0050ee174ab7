// From dropped photos to exported masks.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { expect, rows, test, text, textonic } from "./app.js";
import { blend, distance, drained, grid, tintOf } from "./canvas.js";
import { LANDSCAPES, png, readMask, sample, shareEqual, upload, writeTree } from "./pictures.js";

/** The size of aitzgorri.jpg, the first of the landscapes. */
const SIZE = [1280, 852];

test("photos are sorted, labelled by the cluster, kept over a reload and exported", async ({ app, page }) => {
  await app.add(LANDSCAPES);
  await expect(page.getByTestId("image-count")).toHaveText("4 images");
  await expect(page.getByTestId("map")).toHaveCount(1);

  const nodes = await app.nodes();
  const bare = await app.image(SIZE);
  await app.drag("map", [0.06, 0.06]);
  const one = await app.selected();
  expect(one).toBe(nodes.find(({ x, y }) => x === 0 && y === 0).patches.length);
  await app.drag("map", [0.06, 0.06], [0.06, 0.94]);
  const column = await app.selected();
  const selected = nodes.filter(({ x }) => x === 0).flatMap((node) => node.patches);
  expect(column).toBe(selected.length);
  await app.show("aitzgorri.jpg");
  const veiled = await app.image(SIZE);
  const isShown = ({ image }) => image === "aitzgorri.jpg";
  const isLit = ({ centre }) => distance(veiled.at(...centre), blend(bare.at(...centre), [255, 255, 255], 0.1)) < 4;
  const shown = nodes.flatMap((node) => node.patches).filter(isShown);
  expect(shown.filter(isLit), "the selected patches are lit in the image").toEqual(selected.filter(isShown));
  await expect(page.locator(".tiles li")).toHaveCount(60);
  await app.name("land");

  await app.click("Lasso");
  await app.lasso("map", [0.68, 0.01, 0.99, 0.99]);
  const lassoed = await app.selected();
  await app.press("2");
  expect(await app.classNames()).toEqual(["land", "Class 2", "Ignored"]);
  expect(await app.counts()).toEqual([column, lassoed, 0]);

  await app.press("Control+z");
  expect(await app.counts()).toEqual([column, 0]);
  await app.press("Control+Shift+z");
  expect(await app.counts()).toEqual([column, lassoed, 0]);

  await page.getByRole("button", { name: "aitzgorri.jpg" }).click();
  await app.idle();
  const before = [await app.pixels("map"), await app.pixels("image")];
  await expect(page.getByTestId("save-state")).toHaveText("Saved");
  await app.open();
  expect(await app.counts()).toEqual([column, lassoed, 0]);
  expect([await app.pixels("map"), await app.pixels("image")].map((now, index) => now === before[index])).toEqual([
    true,
    true,
  ]);

  const files = (await app.export("Download masks")).unzip();
  expect(Object.keys(files).sort()).toEqual([
    ...["classes.txt", "legend.csv", "masks/aitzgorri.png", "masks/life.png", "masks/picosdeeuropa.png"],
    ...["masks/sunset.png", "predictions.csv"],
  ]);
  expect(text(files["classes.txt"])).toBe("1 land\n2 Class 2\n");
  const { mask, width, height } = readMask(files["masks/aitzgorri.png"]);
  expect([width, height]).toEqual(SIZE);
  expect(mask[20 * width + 640], "the sky and the meadow part").not.toBe(mask[800 * width + 640]);
  const [header, first] = rows(files["predictions.csv"]);
  expect(header.slice(0, 3)).toEqual(["image", "land", "Class 2"]);
  expect(Number(first[1])).toBeCloseTo(mask.filter((id) => id === 1).length / mask.length, 5);
});

test("the page, the module and the command give one mask for one model", async ({ app }) => {
  const photos = LANDSCAPES.slice(0, 2).map((path) => jpeg.decode(readFileSync(path)));
  const files = Object.fromEntries(photos.map((photo, n) => [`${n}.png`, PNG.sync.write(photo)]));
  const folder = writeTree(`${app.folder}/photos`, files);
  await app.add(Object.keys(files).map((name) => `${folder}/${name}`));
  await app.help("Propose classes");
  const ofPage = readMask((await app.export("Download masks")).unzip()["masks/0.png"]).mask;
  expect(new Set(ofPage).size).toBeGreaterThan(2);
  const model = await app.export("Download model");

  const api = await import(pathToFileURL("dist/api/node.js"));
  await api.default();
  expect(shareEqual(api.Model.load(model.bytes).classify(photos[0]).mask, ofPage)).toBe(1);
  textonic("predict", model.path, folder, "-o", `${app.folder}/out`);
  expect(shareEqual(readMask(readFileSync(`${app.folder}/out/masks/0.png`)).mask, ofPage)).toBeGreaterThan(0.999);
});

test("an example is segmented in two clicks", async ({ app, page }) => {
  await app.click("Try the Landscapes example");
  const bare = await app.image(SIZE);
  await app.help("Propose classes");
  const [shown, palette] = [await app.image(SIZE), await app.palette()];
  const { mask } = readMask((await app.export("Download masks")).unzip()["masks/aitzgorri.png"]);
  const points = grid(SIZE, 30).map((point) => point.map(Math.floor));
  const tints = points.map((point) => tintOf(drained(bare.at(...point)), shown.at(...point), palette));
  const classes = points.map(([x, y]) => `Class ${mask[y * SIZE[0] + x]}`);
  expect(shareEqual(tints, classes), "the image is tinted by the mask").toBeGreaterThan(0.95);
  await expect(page.locator(".suggestions")).toContainText(/^[1-9][\d,]+ /);
  expect(await app.counts()).toEqual([0, 0, 0, 0, 0]);
  await app.click("Accept");
  expect((await app.counts()).slice(0, 4).every((count) => count > 0)).toBe(true);
});

test("a file that cannot be read is named with its cause, and the others load", async ({ app, page }) => {
  const [good, photo] = [sample("grass", 0), readFileSync(LANDSCAPES[0])];
  await app.add([
    upload("good.png", good),
    upload("empty.png", ""),
    upload("words.jpg", "not a picture"),
    upload("half.jpg", photo.subarray(0, photo.length / 2)),
    upload("torn.png", good.subarray(0, good.length / 2)),
    upload("notes.docx", "words"),
  ]);
  await expect(page.getByTestId("image-count")).toHaveText("1 image");
  await app.alerts("empty.png", " empty");
  await app.alerts("words.jpg", "JPEG");
  await app.alerts("half.jpg", "cut short");
  await app.alerts("torn.png", "damaged");
  await app.alerts("notes.docx", "neither images nor labels");
  await app.open();
  await expect(page.getByTestId("image-count")).toHaveText("1 image");
});

test("extraction shows its progress, can be cancelled, and resumes", async ({ app, page }) => {
  const photo = readFileSync(LANDSCAPES[1]);
  const photos = Array.from({ length: 60 }, (_, n) => upload(`${n}.jpg`, Buffer.concat([photo, Buffer.from([n])])));
  await page.getByTestId("add-images").setInputFiles(photos);
  await expect(page.locator("footer .stage")).toHaveText(/Extracting features \d+\/60/);
  await app.click("Cancel");
  await expect(app.button("Resume")).toBeVisible();
  await expect(page.getByTestId("image-count")).toHaveText("60 images");
  await app.click("Resume");
  await expect(page.locator("footer")).toContainText("165,120 patches");
  await app.drag("map", [0.06, 0.06], [0.94, 0.94]);
  expect(await app.selected()).toBeGreaterThan(0);
});

test("a flat image, a single pixel and a thin strip all work", async ({ app, page }) => {
  await app.add([
    upload(
      "flat.png",
      png(200, 150, () => 90),
    ),
    upload(
      "dot.png",
      png(1, 1, () => 9),
    ),
    upload(
      "strip.png",
      png(300, 1, (x) => x % 200),
    ),
  ]);
  await app.help("Propose classes");
  await app.click("Isomap");
  await expect(page.locator(".notice.problem")).toHaveCount(0);
  expect(readMask((await app.export("Download masks")).unzip()["masks/dot.png"]).mask).toHaveLength(1);
});
