// The Measure tab, on particles whose sizes are known, and the way from a map to its layers.
import AxeBuilder from "@axe-core/playwright";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, rows, test, text, textonic } from "./app.js";
import { Snapshot } from "./canvas.js";
import { MATERIALS, bandOf, greyOf, png, readMask, upload, writeTree } from "./pictures.js";
import { tiff } from "./tiff.js";

const SIDE = 256;
/** The radius in each column of a grid of 64 pixels. */
const RADII = [4, 8, 8, 16];
const isParticle = (x, y) => Math.hypot((x % 64) - 32, (y % 64) - 32) <= RADII[x >> 6];
const micrograph = (number) =>
  png(SIDE, SIDE, (x, y) => (isParticle(x, y) ? 190 : 40) + (greyOf("gravel", x + 200 * number, y) >> 2));
const truth = png(SIDE, SIDE, (x, y) => Number(isParticle(x, y)));

/** One image with its mask, and two in another folder without. Each has sixteen particles. */
async function withParticles(app) {
  await app.addFolder("alloy", {
    "images/a.png": micrograph(0),
    "masks/a.png": truth,
    "classes.txt": "0 matrix\n1 <i>particle</i>",
  });
  await app.click("Import 1 mask");
  await app.add([upload("b.png", micrograph(1)), upload("c.png", micrograph(2))]);
  await app.tab("Measure");
}

const summary = (page) => page.getByRole("group", { name: "Sizes of each class" }).locator("tbody td");
const objectRows = (page) => page.getByRole("grid").locator("tbody tr");
const selectedRows = (page) => page.getByRole("grid").locator("[aria-selected=true]");

/** The columns of the grid in which the viewer marks the first particle as selected. */
async function outlinedColumns(page) {
  const snapshot = await Snapshot.of(page.getByTestId("objects"), [SIDE, SIDE]);
  const isMarked = ([red, green]) => red - green > 45;
  return [0, 1, 2, 3].filter((column) => isMarked(snapshot.at(64 * column + 32, 96)));
}

test("from micrographs to a size histogram in micrometres, whose views share one selection", async ({ app, page }) => {
  await withParticles(app);
  await expect(page.getByTestId("object-count")).toHaveText(
    "48 objects in 3 images. In pixels, as no pixel size is known.",
  );

  await app.click("Set the pixel size");
  await app.click("Use for all 3 images");
  await app.alerts("type a length first");
  // Half the image's width, drawn a little askew.
  await app.drag("ruler", [0.25, 0.5], [0.75, 0.51]);
  await page.keyboard.type("64000 nm");
  await app.click("Use for all 3 images");
  const size = async () => Number((await page.getByTestId("pixel-size").textContent()).split(" ")[0]);
  expect(await size()).toBeCloseTo(0.5, 2);
  await page.getByTestId("pixel-size").click();
  await app.fill("Size of one pixel", "0,5");
  await expect(page.getByTestId("object-count")).toContainText("At 0.5 µm a pixel, typed.");
  const [count, ...percentiles] = (await summary(page).allTextContents()).map(Number);
  expect(count).toBe(48);
  [4, 8, 16].forEach((diameter, at) => expect(percentiles[at]).toBeCloseTo(diameter, 0));

  const bar = await page.locator(".scale-bar strong").boundingBox();
  const [[left], [right]] = [await app.at("objects", [0, 0]), await app.at("objects", [1, 0])];
  const [length, unit] = (await page.locator(".scale-bar strong").textContent()).split(" ");
  expect([Math.round(((0.5 * SIDE) / (right - left)) * bar.width), unit]).toEqual([Number(length), "µm"]);

  expect(await outlinedColumns(page)).toEqual([]);
  const bars = page.locator(".bar:has(rect:not(.column))");
  await bars.first().click();
  await expect.poll(() => outlinedColumns(page)).toEqual([0]);
  await bars.last().click({ modifiers: ["Shift"] });
  await expect(page.getByTestId("selected-objects")).toHaveText(/^48 objects from [\d.]+ to [\d.]+ µm$/);
  await app.click("Clear");

  await page
    .getByRole("button", { name: /Image$/ })
    .and(page.locator(".sorting"))
    .click();
  await app.click("Next image");
  await app.drag("objects", [0.875, 0.375]);
  await expect(selectedRows(page)).toHaveText([/^c\.png|^b\.png/]);
  await expect(selectedRows(page)).toBeInViewport();
  expect(await outlinedColumns(page)).toEqual([3]);
  await expect(page.locator(".bar.selected")).toHaveCount(1);
  await page.getByRole("grid").press("ArrowDown");
  await expect.poll(() => outlinedColumns(page)).not.toEqual([3]);
  await expect(selectedRows(page)).toHaveCount(1);
  await page.locator(".scroller").evaluate((box) => box.scrollTo(0, 1e6));
  await expect(objectRows(page).last()).toBeInViewport({ ratio: 0.9 });
  await expect(objectRows(page).last()).toHaveAttribute("aria-rowindex", "49");
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  const viewport = page.viewportSize();
  expect(await objectRows(page).count()).toBeLessThan(24);
  await page.setViewportSize({ ...viewport, height: 4000 });
  await expect(objectRows(page)).toHaveCount(48);
  await page.setViewportSize(viewport);

  await app.fill("Least area, in pixels", "100");
  await expect(summary(page).first()).toHaveText("36");
  await page.reload();
  await app.idle();
  await app.tab("Measure");
  await expect(page.getByTestId("object-count")).toHaveText(/^36 objects.*0\.5 µm/);
  await page.getByLabel("matrix").check();
  await expect(page.getByTestId("object-count")).toHaveText(/^39 objects/);
  await app.click("Undo");
  await expect(page.getByTestId("object-count")).toHaveText(/^36 objects/);

  // The command gives the same rows for an image without labels.
  const ofPage = rows((await app.measurements("Objects (CSV)")).bytes).filter(([image]) => image === "b.png");
  const model = await app.export("Download model");
  const folder = writeTree(`${app.folder}/new`, { "b.png": micrograph(1) });
  const options = ["--objects", "--class", "1", "--min-size", "100", "--pixel-size", "0.5"];
  textonic("predict", model.path, folder, "-o", `${app.folder}/out`, ...options);
  const ofCommand = rows(readFileSync(`${app.folder}/out/objects.csv`)).slice(1);
  expect(ofPage).toHaveLength(12);
  expect(ofPage.map((row) => row.slice(1))).toEqual(ofCommand.map((row) => row.slice(1)));
});

test("areas have totals and spreads, a spot check corrects them, and the report has it all", async ({ app, page }) => {
  await withParticles(app);
  await app.click("Areas");
  const pixels = Array.from({ length: SIDE ** 2 }, (_, at) => isParticle(at % SIDE, at >> 8)).filter(Boolean).length;
  const totals = page.getByRole("group", { name: "Areas of the classes" });
  await expect(totals.locator("thead th")).toHaveText([
    "Class",
    "Area (px)",
    "Share",
    "Mean ± SD of 3 images",
    "Mean ± SD of 2 folders",
  ]);
  await expect(totals.locator("tbody tr").last()).toHaveText("Total196,608100.0%");
  const share = async (column) =>
    parseFloat(await totals.locator("tbody tr:nth-child(2) td").nth(column).textContent());
  expect(await share(1)).toBeCloseTo((100 * pixels) / SIDE ** 2, 0);

  const names = page.getByRole("group", { name: "Areas", exact: true }).locator("tbody th");
  await expect(names).toHaveText(["a.png", "b.png", "c.png"]);
  await app.click("↑ Image");
  await expect(names).toHaveText(["c.png", "b.png", "a.png"]);
  await app.choose("Rows", "By folder");
  await expect(names).toHaveText(["No folder (2)", "alloy/images (1)"]);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  // If every random place is said to be a particle, only the labelled image's matrix is sure to be matrix.
  await app.click("do a spot check");
  await app.click("Check 50 random samples");
  await app.press(...Array(20).fill("2"), "Escape");
  await app.tab("Measure");
  await expect(totals.locator("thead th").nth(5)).toHaveText("Corrected share");
  expect(await share(4)).toBeCloseTo(100 - (100 * (SIDE ** 2 - pixels)) / (3 * SIDE ** 2), 0);
  const corrected = await totals.locator("tbody tr:nth-child(2)").textContent();

  const report = await app.download(() => app.button("Report").click());
  const reader = await (await page.context().browser().newContext({ offline: true })).newPage();
  await reader.goto(pathToFileURL(report.path).href);
  await expect(reader.locator("h2")).toHaveText([
    "Method",
    "How good the masks are",
    "Areas",
    "Objects",
    "Sample overlays",
    "Areas, one by one",
  ]);
  await expect(reader.locator("section p").first()).toHaveText(
    /3 images into the classes matrix and <i>particle<\/i>\..*held-out pixels.*20 random places/,
  );
  await expect(reader.locator(".totals tbody tr:nth-child(2)")).toHaveText(corrected);
  await expect(reader.locator("i, script, button, link")).toHaveCount(0);
  expect(await reader.locator("img").evaluateAll((all) => all.map((image) => image.naturalWidth))).toEqual([
    256, 256, 256,
  ]);
  await reader.context().close();
});

test("a map and its polygons come back as layers in the same place", async ({ app, page }) => {
  const [east, north] = [500_000, 6_000_000];
  const values = Uint16Array.from(
    { length: SIDE ** 2 },
    (_, at) => 1 + 16 * greyOf(MATERIALS[bandOf(0, at % SIDE)], at % SIDE, at >> 8),
  );
  const tags = {
    33550: Float64Array.of(2, 2, 0),
    33922: Float64Array.of(0, 0, 0, east, north, 0),
    34735: Uint16Array.of(1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633),
  };
  const plots = (top, bottom) => {
    const plot = (name, band) => {
      const [left, right] = [86 * band + 4, 86 * band + 80];
      const ring = [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
        [left, top],
      ];
      const coordinates = [ring.map(([x, y]) => [east + 2 * x, north - 2 * y])];
      return { type: "Feature", properties: { cover: name }, geometry: { type: "Polygon", coordinates } };
    };
    return JSON.stringify({ type: "FeatureCollection", features: MATERIALS.map(plot) });
  };
  await app.add([
    upload("scene.tif", tiff([{ width: SIDE, height: SIDE, values, tags }])),
    upload("train.geojson", plots(0, 150)),
    upload("test.geojson", plots(200, 250)),
  ]);
  await expect(page.getByRole("dialog")).toContainText("1 file of shapes, held out for testing");
  await app.click("Import 2 masks");
  await expect(page.locator(".viewer .name")).toContainText("2 m a pixel, from the georeference");
  await app.tab("Results");
  await expect(page.getByTestId("figures")).toContainText(`Accuracy, ${(3 * 76 * 50).toLocaleString("en")} pixels`);

  await app.tab("Measure");
  await app.click("Areas");
  await expect(page.locator(".totals tbody tr").last()).toContainText("Total26.21");
  await app.choose("Units", "m, m²");
  await expect(page.locator(".totals tbody tr").last()).toContainText("Total262,144");

  await page.reload();
  await app.idle();
  const zip = await app.export("Download masks", async () => {
    await page.getByText("What goes in the zip").click();
    for (const name of ["Probabilities (TIFF)", "Outlines (GeoJSON)"]) await page.getByLabel(name).check();
  });
  const files = zip.unzip();
  for (const path of ["masks/scene.tif", "probabilities/scene.tif"]) {
    for (const value of Object.values(tags))
      expect(Buffer.from(files[path]).includes(Buffer.from(value.buffer))).toBe(true);
  }
  const { crs, features } = JSON.parse(text(files["outlines/scene.geojson"]));
  expect(crs.properties.name).toBe("urn:ogc:def:crs:EPSG::32633");
  const { mask } = readMask(files["masks/scene.png"]);
  const brick = features.filter(({ properties }) => properties.class === "brick");
  expect(brick.reduce((sum, { properties }) => sum + properties.area, 0)).toBe(
    4 * mask.filter((id) => id === mask[10]).length,
  );
  expect(brick[0].geometry.coordinates.flat(brick[0].geometry.type === "Polygon" ? 1 : 2)).toContainEqual([
    east,
    north,
  ]);
});

test("new images show their results, and a file that fails has its row", async ({ app, page }) => {
  await withParticles(app);
  await app.tab("Results");
  const files = [
    upload("d.png", micrograph(3)),
    upload("cut.png", micrograph(4).subarray(0, 900)),
    upload("e.png", "text"),
  ];
  const zip = (
    await app.apply(files, async () => {
      await expect(page.getByRole("dialog")).toContainText("1 image classified, and 2 failed.");
      await expect(page.getByRole("dialog").locator("tbody tr")).toHaveText([
        /^cut.pngFailed: /,
        /^e.pngFailed: /,
        /^d.pngmatrix 9\d.\d%/,
      ]);
    })
  ).unzip();
  const table = text(zip["predictions.csv"]).trimEnd().split("\n").slice(1);
  expect(table).toEqual([
    expect.stringMatching(/^cut.png,,,,.+/),
    expect.stringMatching(/^d.png,0.9/),
    expect.stringMatching(/^e.png,,,,.+/),
  ]);
  expect(rows(zip["objects.csv"]).filter((row) => row[1] === "<i>particle</i>")).toHaveLength(16);
  await app.click("Show the last results");
  await expect(page.getByRole("dialog").locator("tbody tr")).toHaveCount(3);
});
