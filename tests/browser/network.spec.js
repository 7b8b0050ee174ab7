// Accurate, with the real weights: Fast answers first, and the network refines in the background.
import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test, textonic } from "./app.js";
import { classFolders, readMask, sample, scene, shareEqual, upload, writeTree, writeVideo } from "./pictures.js";
import { chromiumOptions, fakeCamera } from "./site.js";

const FILE = "dinov2-small.safetensors";
const WEIGHTS = `dist/api/${FILE}`;

const video = writeVideo(`target/camera/grass-${process.env.TEST_PARALLEL_INDEX}.y4m`, ["grass"], 10);
test.use({ isMetered: false, launchOptions: chromiumOptions(...fakeCamera(video)) });

const scenes = (...numbers) => numbers.map((number) => upload(`${number}.png`, scene(number)));
const isOn = (app, name) => expect(app.button(name)).toHaveAttribute("aria-pressed", "true");
const footer = (page) => page.getByRole("contentinfo");
const masks = async (app) => readMask((await app.export("Download masks")).unzip()["masks/0.png"]).mask;
const usesNetwork = (model) => model.bytes.includes("pretrained");

/**
 * Run in a page that has two workers, this counts the jobs that carry the weights and an image, and holds them back
 * beyond the number that `network.allow` has given.
 */
function gateNetwork([weightsBytes, allowed]) {
  Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
  const held = [];
  const workers = new Set();
  const network = { jobs: 0, workers };
  network.allow = (count) => {
    allowed += count;
    for (; allowed > 0 && held.length > 0; allowed--) held.shift()();
  };
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message, transfer) {
    const blobs = message[1] ?? [];
    if (blobs.length < 2 || blobs.at(-1).size !== weightsBytes) return post.call(this, message, transfer);
    network.jobs++;
    workers.add(this);
    held.push(() => post.call(this, message, transfer));
    network.allow(0);
  };
  Object.assign(window, { network });
}

async function openGated(app, allowed) {
  await app.page.addInitScript(gateNetwork, [statSync(WEIGHTS).size, allowed]);
  await app.open();
  return {
    allow: (count) => app.page.evaluate((count) => window.network.allow(count), count),
    jobs: () => app.page.evaluate(() => window.network.jobs),
    workers: () => app.page.evaluate(() => window.network.workers.size),
  };
}

/** Names the first two bands of scene 0. */
async function labelScene(app) {
  await app.show("0.png");
  for (const [name, x] of [
    ["brick", 0.1],
    ["grass", 0.5],
  ]) {
    await app.drag("image", [x, 0.4], [x, 0.6]);
    await app.name(name);
  }
}

/** The site in a folder of the test's own, whose weights it may spoil. Returns their path. */
function ownCopy(app, site) {
  site.folder = `${app.folder}/site`;
  cpSync("dist", site.folder, { recursive: true });
  return `${site.folder}/api/${FILE}`;
}

test("Fast answers first, the image in view is refined next, and the command agrees", async ({
  unopened: app,
  page,
}) => {
  const network = await openGated(app, 0);
  await app.add(scenes(0, 1, 2, 3));
  await isOn(app, "Accurate");
  await expect(footer(page)).toContainText(/Refining 0\/4, about \d+ s left/);
  await labelScene(app);
  await expect(page.locator("main")).toHaveAttribute("data-refining");
  const fast = await app.pixels("image");
  await app.tab("Results");
  await expect(page.getByRole("main")).toContainText("results of Fast");
  await app.tab("Label");

  await network.allow(1);
  await expect(footer(page)).toContainText("Refining 1/4");
  await app.idle();
  expect(await app.pixels("image"), "the first image is refined before the others are seen").not.toBe(fast);

  await app.button("Export").click();
  const model = await app.download(async () => {
    await app.button("Download model").click();
    await network.allow(100);
  });
  expect(usesNetwork(model), "the export waited for the network").toBe(true);
  await app.refined();
  const folder = writeTree(`${app.folder}/new`, { "0.png": scene(0) });
  textonic("predict", model.path, folder, "--weights", WEIGHTS, "-o", `${app.folder}/out`);
  const ofCommand = readMask(readFileSync(`${app.folder}/out/masks/0.png`)).mask;
  await app.tab("Results");
  const applied = await app.apply(scenes(0));
  expect(shareEqual(readMask(applied.unzip()["masks/0.png"]).mask, ofCommand)).toBeGreaterThan(0.999);
  expect(shareEqual(await masks(app), ofCommand)).toBeGreaterThan(0.99);
});

test("the network sees each image once, and serves offline", async ({ unopened: app, page, site, context }) => {
  const network = await openGated(app, 100);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await app.add(scenes(0, 1));
  await app.refined();
  await labelScene(app);
  const accurate = await masks(app);
  await app.click("Fast");
  expect(usesNetwork(await app.export("Download model"))).toBe(false);
  await app.press("Control+z");
  await isOn(app, "Accurate");
  expect(shareEqual(await masks(app), accurate)).toBe(1);
  expect(await network.jobs()).toBe(2);

  await app.click("Fast");
  site.close();
  await context.setOffline(true);
  await app.open();
  await app.click("Accurate");
  await app.click("Settings");
  await app.fill("Patch size", "12");
  await app.choose("Describe texture by", "Texture and colour");
  await app.press("Escape");
  await app.refined();
  await isOn(app, "Accurate");
  await app.tab("Compare");
  await expect(page.getByRole("region", { name: "Preset 1" })).toContainText("In use");
  await expect(page.getByRole("region", { name: "Preset 1" })).toContainText("Quantisation error");
  expect(await network.jobs()).toBe(0);
  await app.add(scenes(2));
  await app.refined();
  expect(await network.jobs()).toBe(1);
  expect(usesNetwork(await app.export("Download model"))).toBe(true);
});

test("refining is cancelled and resumed in the same workers, and an export says why it cannot be", async ({
  unopened: app,
  page,
}) => {
  const network = await openGated(app, 1);
  await app.add(scenes(0, 1, 2, 3));
  await labelScene(app);
  await expect(footer(page)).toContainText("Refining 1/4");
  await app.button("Cancel").click();
  await network.allow(100);
  await app.refined();
  await app.button("Export").click();
  await app.click("Download masks");
  await app.alerts("network", "Resume");

  await app.click("Resume");
  await app.refined();
  expect(usesNetwork(await app.export("Download model"))).toBe(true);
  expect(await network.workers()).toBe(2);
});

test("a map stays until the better one is asked for, and later images join that", async ({ unopened: app, page }) => {
  const network = await openGated(app, 0);
  await app.add(scenes(0, 1));
  const fast = await app.nodes();
  await app.lasso("map", [0.05, 0.05, 0.6, 0.6]);
  await app.press("Alt+d");
  await app.press("a");
  const selected = await app.selected();
  await network.allow(2);
  await app.refined();
  expect(await app.selected()).toBe(selected);
  await expect(page.getByRole("navigation", { name: "Maps opened" }).getByRole("button")).toHaveCount(2);
  await app.open();
  expect(await app.nodes()).toEqual(fast);

  await app.click("Show the better map");
  const better = await app.nodes();
  expect(better).not.toEqual(fast);
  await app.click("Fast");
  expect(await app.nodes()).toEqual(fast);
  await app.click("Accurate");
  await app.open();
  await app.add(scenes(2));
  expect(await app.nodes()).toEqual(better);
  await network.allow(1);
  await app.refined();
  const places = (nodes) =>
    nodes.flatMap(({ x, y, patches }) => patches.map((own) => `${own.image} ${own.centre} ${x},${y}`));
  const joined = places(await app.nodes());
  expect(joined.filter((place) => !place.startsWith("2.png")).sort()).toEqual(places(better).sort());
  expect(joined.length).toBe(1.5 * places(better).length);
  await app.click("Isomap");
  await app.lasso("map", [0.02, 0.02, 0.98, 0.98]);
  expect(await app.selected()).toBeGreaterThan(0);
});

test("a map that is painted before the network is done stays the classifier", async ({ unopened: app, page }) => {
  const network = await openGated(app, 0);
  await app.add(scenes(0, 1));
  for (const [name, x] of [
    ["left", 0.06],
    ["right", 0.94],
  ]) {
    await app.name(name);
    await app.click("Paint classes on the map");
    await app.drag("map", [x, 0.06], [x, 0.94]);
  }
  const painted = await masks(app);
  await network.allow(2);
  await app.refined();
  await expect(page.locator(".advice")).toContainText("without the network");
  expect(shareEqual(await masks(app), painted)).toBe(1);

  await app.show("0.png");
  await app.drag("image", [0.1, 0.4], [0.1, 0.6]);
  await app.press("1");
  expect(usesNetwork(await app.export("Download model")), "the painting fills in for the network").toBe(true);
  page.once("dialog", (dialog) => dialog.dismiss());
  await app.click("Show the better map");
  await expect(app.button("Remove the painting")).toBeVisible();
});

test("cut-off weights are fetched again, whether they came from the site or from storage", async ({
  unopened: app,
  page,
  site,
}) => {
  const own = ownCopy(app, site);
  writeFileSync(own, readFileSync(WEIGHTS).subarray(0, 1_000_000));
  const requests = [];
  page.on("request", (request) => request.url().endsWith(FILE) && requests.push(request));
  await app.open();
  await app.add(scenes(0));
  await app.refined();
  await isOn(app, "Fast");
  await expect(app.notices()).toContainText("cut off");
  expect(requests).toHaveLength(2);

  cpSync(WEIGHTS, own);
  await app.click("Accurate");
  await app.refined();
  await page.evaluate(async () => {
    const cache = await caches.open((await caches.keys()).find((name) => name.includes("weights")));
    const [key] = await cache.keys();
    await cache.put(key, new Response((await (await cache.match(key)).blob()).slice(0, -1)));
  });
  await app.open();
  await app.add(scenes(1));
  await app.refined();
  await expect(app.button("Show the better map")).toBeVisible();
  expect(requests).toHaveLength(4);
});

test("a site without the weights is the Fast app, and says what it lacks", async ({ unopened: app, site, faults }) => {
  rmSync(ownCopy(app, site));
  await app.open();
  await app.add(scenes(0));
  await app.refined();
  await isOn(app, "Fast");
  await expect(app.page.getByRole("alert")).toHaveCount(0);
  await labelScene(app);
  await app.click("Accurate");
  await app.alerts("without", FILE);
  await isOn(app, "Fast");
  expect(new Set(await masks(app))).toEqual(new Set([1, 2]));
  faults.splice(0, Infinity, ...faults.filter((fault) => !fault.includes("404")));
});

test("a project that would take long is left Fast, with an estimate", async ({ unopened: app, page }) => {
  await openGated(app, 0);
  const sizes = Array.from({ length: 1000 }, (_, number) => number);
  await app.add(
    sizes.map((number) => upload(`${number}.png`, Buffer.concat([sample("grass", 0), Buffer.from(`${number}`)]))),
  );
  await isOn(app, "Fast");
  await expect(footer(page)).toContainText(/Try Accurate: about \d+ min/);
});

test.describe("on a metered connection", () => {
  test.use({ isMetered: true });

  test("nothing is downloaded until the person agrees", async ({ app, page }) => {
    const requests = [];
    page.on("request", (request) => request.url().endsWith(FILE) && requests.push(request));
    await app.add(scenes(0));
    await isOn(app, "Fast");
    await expect(footer(page)).toContainText(/Try Accurate: about \d+ s and \d+ MB/);
    const questions = [];
    page.on("dialog", (dialog) => (questions.push(dialog.message()) > 1 ? dialog.accept() : dialog.dismiss()));
    await app.click("Accurate");
    await isOn(app, "Fast");
    expect(requests).toHaveLength(0);

    await app.button("Accurate").press("Enter");
    await app.refined();
    await expect(app.button("Show the better map")).toBeVisible();
    expect(questions).toEqual([expect.stringContaining(" MB"), questions[0]]);
    expect(requests).toHaveLength(1);
  });
});

test("an Accurate model classifies the camera, in the Live tab and as an exported page", async ({
  app,
  page,
  browser,
}) => {
  await app.addFolder("samples", classFolders(3));
  await app.refined();
  const kit = (await app.export("Download page")).unzip();
  expect(Object.keys(kit)).toEqual(expect.arrayContaining([FILE, "dinov2-small.LICENSE"]));
  await app.open();
  await app.tab("Live");
  await page.getByTestId("start-camera").click();
  await expect.poll(async () => parseInt(await page.getByTestId("frames-classified").textContent())).toBeGreaterThan(2);
  await expect(page.getByTestId("verdict")).toHaveText(/grass|Unknown/);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.close();

  const visitor = await browser.newPage();
  await visitor.goto(pathToFileURL(`${writeTree(`${app.folder}/kit`, kit)}/index.html`).href);
  await expect(visitor.getByRole("heading")).toHaveText(/^grass|Unknown/);
  await visitor.close();
});
