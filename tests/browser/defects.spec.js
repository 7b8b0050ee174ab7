// Finding defects: from good images to verdicts, kinds, exports and the camera.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, rows, test, textonic } from "./app.js";
import { readMask, sample, upload, writeTree, writeVideo } from "./pictures.js";
import { chromiumOptions, fakeCamera } from "./site.js";

const video = writeVideo(`target/camera/parts-${process.env.TEST_PARALLEL_INDEX}.y4m`, ["grass"], 10);
test.use({ launchOptions: chromiumOptions(...fakeCamera(video)) });

const samples = (material, ...numbers) => numbers.map((own) => upload(`${material}${own}.png`, sample(material, own)));
const parts = (page) => page.getByRole("region", { name: "Parts" });
const verdict = (page) => page.getByTestId("part-verdict");

async function begin(app) {
  await app.click("Find defects");
  await app.add(samples("grass", 0, 1, 2, 3, 4, 5, 6, 7));
}

test("new images come worst first, and a false alarm is learned, undone and kept", async ({ app, page }) => {
  await begin(app);
  await expect(parts(page).getByRole("listitem")).toHaveCount(8);
  await app.add([...samples("grass", 8), ...samples("brick", 0)]);
  await expect(parts(page).getByRole("listitem")).toHaveText([/Fail.*brick0/, /Pass.*grass8/]);
  await expect(verdict(page)).toContainText("Fail");
  await expect(page.getByRole("group", { name: "Flaws" })).toContainText("Nearest good");

  await app.click("This is fine");
  await app.add(samples("gravel", 0));
  await expect(parts(page).getByRole("listitem")).toHaveCount(2);
  await app.press("Control+z");
  await app.press("Control+z");
  await expect(parts(page)).toContainText("1 of 2 fail");
  await parts(page).getByRole("button", { name: "brick0" }).click();
  await app.click("This is fine");
  await app.open();
  await app.click("Good set");
  await parts(page).getByRole("button", { name: "Was a false alarm" }).click();
  await expect(verdict(page)).toContainText("Pass");
});

test("the limit and what is painted out reach the exports and the command", async ({ app, page }) => {
  await begin(app);
  await app.add(samples("brick", 0));
  const before = await verdict(page).textContent();
  await page.getByRole("slider", { name: "False alarms" }).fill("1");
  await expect(verdict(page)).not.toHaveText(before);
  await app.click("Paint out");
  await app.drag("image", [0.5, 0.1], [0.5, 0.9]);

  const zip = (await app.export("Download masks")).unzip();
  const [, [, label, score]] = rows(zip["predictions.csv"]);
  await expect(verdict(page)).toHaveText(`Fail ${Number(score).toFixed(2)}`);
  expect(label).toBe("defect");
  expect(Object.keys(zip)).toEqual(expect.arrayContaining(["scores/brick0.tif", "overlays/brick0.jpg"]));
  const { mask } = readMask(zip["masks/brick0.png"]);
  expect(mask).toContain(1);

  const folder = writeTree(`${app.folder}/new`, { "brick0.png": sample("brick", 0) });
  textonic("predict", (await app.export("Download model")).path, folder, "-o", `${app.folder}/out`);
  expect(Number(rows(readFileSync(`${app.folder}/out/predictions.csv`))[1][2])).toBeCloseTo(Number(score), 2);
  textonic("train", (await app.export("Download project")).path, "-o", `${app.folder}/again`);
  textonic("predict", `${app.folder}/again`, folder, "-o", `${app.folder}/out2`);
  expect(Number(rows(readFileSync(`${app.folder}/out2/predictions.csv`))[1][2])).toBeCloseTo(Number(score), 1);
});

test.describe("with the network", () => {
  test.use({ isMetered: false });

  test("the example sets itself up, and flaws that are named on the map teach the kinds", async ({ app, page }) => {
    await app.button("Try the Defects example").click();
    await expect(page.getByRole("tab", { name: "Defects" })).toBeVisible();
    await app.refined();
    await expect(page.getByRole("main")).toContainText(/It misses [0-3] of 18 known defects/);
    await expect(page.getByRole("main")).toContainText(/It fails [01] of 6 unseen good parts/);
    for (const [name, x] of [
      ["left", 0.1],
      ["right", 0.9],
    ]) {
      await app.drag("map", [x, 0.1], [x, 0.9]);
      await page.getByLabel("Kind of flaw").fill(name);
      await app.click("Name");
    }
    const table = rows((await app.export("Download table")).bytes);
    const kinds = table.filter((row) => row[1] === "defect").map((row) => row[5]);
    expect(new Set(kinds)).toEqual(new Set(["left", "right"]));
  });
});

test("good material is recorded from the camera, and a flawed picture raises an alarm @camera", async ({
  app,
  page,
  browser,
}) => {
  await app.click("Find defects");
  await app.click("Use the camera");
  await page.getByTestId("start-camera").click();
  await expect(app.button("Stop")).toBeVisible();
  await expect(page.locator(".video .placeholder")).toHaveCount(0);
  const record = app.button("Hold to record good");
  await record.hover();
  await page.mouse.down();
  await expect(record).toHaveText(/Recording (1\d|[89])/);
  await page.mouse.up();
  await expect(page.getByTestId("verdict")).toHaveText("good");
  const kit = (await app.export("Download page")).unzip();

  await page.getByTestId("open-video").setInputFiles(samples("brick", 0));
  await expect(page.getByTestId("verdict")).toHaveText("defect");
  await expect(page.getByTestId("alarms").getByRole("listitem")).not.toHaveCount(0);
  await page.close();

  const visitor = await browser.newPage();
  await visitor.goto(pathToFileURL(`${writeTree(`${app.folder}/kit`, kit)}/index.html`).href);
  await expect(visitor.getByRole("heading")).toHaveText("good");
  await visitor.close();
});
