// Classifiers and their honest figures.
import { readFileSync } from "node:fs";
import { expect, rows, test, textonic } from "./app.js";
import { distance, grid, scaleValue, tintOf } from "./canvas.js";
import {
  MATERIALS,
  bandOf,
  classFolders,
  greyOf,
  readMask,
  sample,
  scene,
  sceneMask,
  shareEqual,
  upload,
  writeTree,
} from "./pictures.js";

const scenes = (numbers, folder, make) => Object.fromEntries(numbers.map((n) => [`${folder}/scene${n}.png`, make(n)]));

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** Scenes 0, 1, 2 and 4 with labels, and 5 to 8 with ground truth. */
async function addScenes(app) {
  const taught = [0, 1, 2, 4];
  const others = [5, 6, 7, 8];
  await app.addFolder("scenes", {
    ...scenes([...taught, ...others], "images", scene),
    ...scenes(taught, "masks", sceneMask),
    "classes.txt": "2 brick\n4 grass\n6 gravel\n",
  });
  await app.click("Import 4 masks");
  await app.page.getByTestId("add-masks").setInputFiles(others.map((n) => upload(`scene${n}.png`, sceneMask(n))));
  await app.choose("Use them as", "Ground truth, only to compare with");
  await app.click("Import 4 masks");
}

test("a folder of classes gives a classifier, its figures, and the label that it doubts", async ({ app, page }) => {
  await app.addFolder("materials", { ...classFolders(10), "brick/stray.png": sample("gravel", 20) });
  expect(await app.counts()).toEqual([11, 10, 10, 0]);
  await app.add(MATERIALS.map((name) => upload(`new-${name}.png`, sample(name, 12))));
  await app.tab("Results");
  await expect(page.getByTestId("figures")).toContainText("96.8%Accuracy, 31 images");
  await page.getByRole("button", { name: "brick taken for gravel: 1" }).click();
  await expect(page.getByRole("button", { name: "Show materials/brick/stray.png" })).toHaveCount(2);

  await page.locator(".card", { hasText: "doubts" }).locator("summary").click();
  await app.click("gravel");
  await app.click("Refresh the lists");
  await expect(page.getByTestId("figures")).toContainText("100.0%Accuracy");
  await app.choose("Order", "By name");
  await expect(page.getByRole("group", { name: "Predictions" }).locator(".tag")).toHaveText(MATERIALS);

  await app.click("Check 50 random samples");
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("button", { name: "brick" }).dblclick();
  await expect(dialog, "a double click is one answer").toContainText("2 to go");
  await app.click("Back");
  for (let left = 3; left > 0; left--) {
    await expect(dialog).toContainText(`${left} to go`);
    const name = await dialog.getByRole("img").getAttribute("aria-label");
    await app.press(String(1 + MATERIALS.findIndex((material) => name.includes(material))));
  }
  const checked = page.getByTestId("spot-check");
  await expect(checked).toContainText(/100\.0%\D+3\D+43\.8%\D+100\.0%/);
  await app.click("Undo");
  await expect(checked).toContainText("on 2 random samples");
  await app.click("Redo");
  await app.open();
  await app.tab("Results");
  await expect(checked).toContainText("on 3 random samples");

  // A model that has lost the labels of grass fails that answer.
  await app.tab("Label");
  await app.menu("Map of…", "Class: grass");
  await app.press("a", "Delete");
  await app.tab("Results");
  await expect(checked).toContainText("66.7%");
  await app.click("Use the answers as labels");
  await expect(checked).toHaveCount(0);
  await app.tab("Label");
  expect(await app.counts()).toEqual([11, 1, 12, 0]);
});

test("every classifier can be chosen, and smaller models show what they buy", async ({ app, page }) => {
  await app.addFolder("materials", classFolders(10));
  await app.tab("Results");
  for (const method of [
    "Self-organizing map (fastest)",
    "Support vector machine",
    "Logistic regression",
    "Neural network",
    "Nearest neighbours",
  ]) {
    await app.choose("Method", method);
    await app.idle();
    expect(parseFloat(await page.getByTestId("figures").textContent()), method).toBeGreaterThan(85);
  }
  await app.fill("Keyframes for each class", "2");
  await expect(page.getByTestId("keyframes").locator("li")).toHaveCount(6);
  await app.click("Measure what each buys");
  await expect(page.getByRole("group", { name: "Smaller models" }).locator("tbody tr")).toHaveText(
    Array(5).fill(/\d%\d+\.\d µs[\d,]+ kB$/),
  );
});

test("a saved model classifies new images without a project", async ({ app, page }) => {
  await app.addFolder("materials", classFolders(6));
  const model = await app.export("Download model");
  await page.getByTitle("Projects").click();
  await app.click("New project");
  await app.add(model.path);
  const files = MATERIALS.map((name) => upload(`${name}.png`, sample(name, 18)));
  const table = await app.apply(files);
  expect(
    rows(table.bytes)
      .slice(1)
      .map((row) => row.slice(0, 2)),
  ).toEqual(MATERIALS.map((name) => [`${name}.png`, name]));
  await expect(page.getByTestId("image-count")).toHaveText("0 images");
});

test("one class, or one sample of each, gives a message that says what to do", async ({ app, page }) => {
  await app.addFolder("materials", classFolders(1));
  await app.tab("Results");
  await expect(page.getByRole("main")).toContainText("two samples");
  await expect(page.getByTestId("figures")).toHaveCount(0);
  await app.click("Undo");
  await app.addFolder("one", Object.fromEntries([0, 1, 2].map((n) => [`${n}.png`, sample("grass", n)])));
  await app.tab("Results");
  await app.click("Go to Label");
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Label");
});

test("the viewer shows the mask at each detail, the ground truth, the errors and the uncertainty", async ({ app }) => {
  await addScenes(app);
  await app.show("scene6.png");
  const size = [256, 160];
  const look = async (label, option) => {
    await app.choose(label, option);
    await app.idle();
    return app.image(size);
  };
  const points = grid(size, 32).map((point) => point.map(Math.floor));
  const colourAt = (snapshot, [x, y]) => snapshot.at(x + 0.5, y + 0.5);
  const truthAt = ([x]) => MATERIALS[bandOf(6, x)];

  const bare = await look("Overlay", "Image only");
  const error = ([x, y]) =>
    distance(colourAt(bare, [x, y]), Array(3).fill(greyOf(truthAt([x]), x + 31 * 6, y + 67 * 6)));
  expect(mean(points.map(error))).toBeLessThan(8);
  const palette = { ...(await app.palette()), error: [255, 32, 96] };
  const tints = (snapshot, places) =>
    places.map((point) => tintOf(colourAt(bare, point), colourAt(snapshot, point), palette));

  expect(tints(await look("Overlay", "Ground truth"), points)).toEqual(points.map(truthAt));

  const uncertainty = await look("Overlay", "Uncertainty");
  const doubt = (column) =>
    mean(points.map(([, y]) => scaleValue(colourAt(uncertainty, [column, y]), colourAt(bare, [column, y]), 0.745)));
  expect(doubt(85), "where brick meets grass").toBeGreaterThan(doubt(43) + 0.05);

  // The details differ only near the borders, so every pixel counts.
  const pixels = Array.from({ length: 256 * 160 }, (_, at) => [at % 256, at >> 8]);
  const [project, folder] = [
    await app.export("Download project"),
    writeTree(`${app.folder}/one`, { "6.png": scene(6) }),
  ];
  const [masks, shown] = [{}, {}];
  await look("Overlay", "Result");
  for (const detail of ["Patches", "Discs", "Pixels"]) {
    textonic("train", project.path, "--detail", detail.toLowerCase(), "-o", `${app.folder}/model`);
    textonic("predict", `${app.folder}/model`, folder, "-o", `${app.folder}/${detail}`);
    const { mask } = readMask(readFileSync(`${app.folder}/${detail}/masks/6.png`));
    masks[detail] = Array.from(mask, (id) => MATERIALS[id / 2 - 1]);
    shown[detail] = tints(await look("Detail", detail), pixels);
  }
  for (const [detail, classes] of Object.entries(shown)) {
    const agreements = Object.values(masks).map((mask) => shareEqual(classes, mask));
    expect(shareEqual(classes, masks[detail]), detail).toBe(Math.max(...agreements));
    expect(shareEqual(classes, masks[detail]), detail).toBeGreaterThan(0.97);
  }

  const marked = tints(await look("Overlay", "Errors"), pixels);
  const isWrong = (at) => masks.Pixels[at] !== truthAt(pixels[at]);
  const either = [...pixels.keys()].filter((at) => marked[at] || isWrong(at));
  expect(mean(either.map((at) => marked[at] === "error" && isWrong(at)))).toBeGreaterThan(0.8);
});

test("scenes get pixel figures, search and physical areas", async ({ app, page }) => {
  await addScenes(app);
  await app.tab("Results");
  await expect(page.getByTestId("figures")).toContainText(`${(4 * 256 * 160).toLocaleString("en")} pixels`);
  await expect(page.getByRole("main")).toContainText(/\d+\.\d%\D+context \d+\.\d%/);
  expect(parseFloat(await page.getByTestId("figures").textContent())).toBeGreaterThan(88);
  const printed = JSON.parse(textonic("evaluate", (await app.export("Download project")).path, "--json"));
  await expect(page.getByRole("main")).toContainText(printed.method);
  expect(Math.abs(100 * printed.accuracy - parseFloat(await page.getByTestId("figures").textContent()))).toBeLessThan(
    1,
  );
  await expect(page.locator(".card", { hasText: "differs from the ground truth" })).toContainText("Truth: ");

  // Neither a spot check nor labels from it cost the test its images.
  await app.click("Check 50 random samples");
  await app.press(...Array(20).fill("1"), "Escape");
  await expect(page.getByRole("main")).toContainText(printed.method);
  const figures = await page.getByTestId("figures").textContent();
  await app.click("Use the answers as labels");
  await expect(page.getByRole("main")).toContainText(/Tested on 4 images.*trained again/);
  await expect(page.getByTestId("figures")).toHaveText(figures);
  await expect(page.locator(".chart"), "ROC waits for a ticked class").toHaveCount(0);
  await page.getByRole("checkbox", { name: "gravel" }).check();
  await expect(page.getByRole("main")).toContainText("On 4 images with ground truth");
  await app.click("Undo");

  await app.tab("Label");
  await app.tab("Results");
  const ranking = rows((await app.download(() => app.button("Download the ranking").click())).bytes);
  expect(
    ranking
      .slice(1, 6)
      .map((row) => row[1].at(-5))
      .sort(),
  ).toEqual(["0", "2", "4", "6", "8"]);
  const shares = ranking.slice(1).map((row) => Number(row[3]));
  expect(shares).toEqual(shares.toSorted((a, b) => b - a));
  expect(shares[0]).toBeCloseTo(1 / 3, 1);
  await expect(page.locator(".chart figcaption")).toHaveText("gravel (area 1.00)");

  await app.click("Settings");
  await page.getByText("Crop, pixel size and intensity").click();
  await app.fill("Microns per pixel", "2");
  await app.press("Escape");
  await app.tab("Measure");
  const [, [, name, pixels, share, physical]] = rows((await app.measurements("Areas (CSV)")).bytes);
  expect([name, Number(physical)]).toEqual(["brick", 4 * pixels]);
  expect(Number(share)).toBeCloseTo([...Array(256).keys()].filter((x) => bandOf(0, x) === 0).length / 256, 1);
});

test("suggestions are never evidence, and labels by cluster are only agreement", async ({ app, page }) => {
  await app.example("Materials");
  await app.help("Propose classes");
  await app.tab("Results");
  await expect(page.getByRole("heading", { name: "How good is it?" })).toBeVisible();
  await expect(page.getByTestId("figures")).toHaveCount(0);
  await app.tab("Label");
  await app.click("Accept");
  await app.tab("Results");
  await expect(page.getByTestId("figures")).toContainText(/%Agreement/);
  await expect(page.getByTestId("figures")).not.toContainText(/accuracy/i);
});

test("sorted images follow the present model on the Live tab too, and the unknown is called so", async ({
  app,
  page,
}) => {
  await app.addFolder("materials", classFolders(6));
  await app.tab("Live");
  await app.add([...MATERIALS, "checks"].map((name) => upload(`new-${name}.png`, sample(name, 12))));
  const sorted = Object.keys((await app.export("Download folders")).unzip());
  expect(sorted.filter((name) => name.includes("new-")).sort()).toEqual([
    ...MATERIALS.map((name) => `${name}/new-${name}.png`),
    "unknown/new-checks.png",
  ]);
  await app.tab("Results");
  const first = page.getByRole("group", { name: "Predictions" }).locator("tbody tr").first();
  await expect(first).toContainText(/new-checks.png\s*Unknown\s*nearest: [a-z]+[^%]*$/);
});
