// Each job's main walk in a stock Firefox, which Playwright cannot drive but Puppeteer can.
import { unzipSync } from "fflate";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import puppeteer from "puppeteer-core";
import { expect, rows, saveData, test as base } from "./app.js";
import { LANDSCAPES, readMask, sample, writeTree } from "./pictures.js";
import { findProgram } from "./site.js";

/** An MP4 as from a phone held upright: stored as 160 by 96 with its left half white, and to be turned clockwise. */
async function rotatedVideo(chromium) {
  const bytes = await chromium.evaluate(async () => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 160, height: 96 });
    const context = canvas.getContext("2d", { alpha: false });
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/mp4;codecs=vp9" });
    context.fillStyle = "white";
    const drawing = setInterval(() => context.fillRect(0, 0, 80, 96), 30);
    const parts = [];
    recorder.ondataavailable = ({ data }) => parts.push(data);
    recorder.onstart = () => setTimeout(() => recorder.stop(), 700);
    recorder.start();
    await new Promise((done) => (recorder.onstop = done));
    clearInterval(drawing);
    return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
  });
  const file = Buffer.from(bytes);
  // The track header ends with its matrix, of nine numbers, and its width and height.
  const header = file.indexOf("tkhd") - 4;
  const matrix = header + file.readUInt32BE(header) - 11 * 4;
  [0, 1, 0, -1, 0].forEach((value, index) => file.writeInt32BE(value * 0x10000, matrix + 4 * index));
  return file;
}

/** Whether an alarm's frame is that video upright, with white above black. */
function hasUprightAlarm() {
  const image = document.querySelector("[data-testid=alarms] img");
  if (image?.naturalWidth !== 96 || image.naturalHeight !== 160) return false;
  const context = new OffscreenCanvas(96, 160).getContext("2d");
  context.drawImage(image, 0, 0);
  const grey = (x, y) => context.getImageData(x, y, 1, 1).data[0];
  return grey(10, 20) > 200 && grey(86, 20) > 200 && grey(10, 140) < 50;
}

/** The few steps of `App` that these walks need. */
class Firefox {
  constructor(page, downloads) {
    Object.assign(this, { page, downloads });
  }

  idle = () => this.page.waitForSelector('main[aria-busy="false"]');
  texts = (selector) => this.page.$$eval(selector, (all) => all.map((one) => one.textContent));

  async click(name) {
    await this.page.locator(`::-p-xpath(//button[.="${name}" or @aria-label="${name}"])`).click();
    await this.idle();
  }

  async add(paths, shown) {
    await (await this.page.$("[data-testid=add-images]")).uploadFile(...paths.map((path) => resolve(path)));
    await this.page.waitForSelector(shown);
    await this.idle();
  }

  /** Sweeps down the map at a share of its middle square's width, and names what that selects. */
  async nameColumn(share, name) {
    const { mouse, keyboard } = this.page;
    const box = await (await this.page.$("[data-testid=map]")).boundingBox();
    const side = Math.min(box.width, box.height);
    const x = box.x + box.width / 2 + (share - 0.5) * side;
    await mouse.move(x, box.y + box.height / 2 - 0.45 * side);
    await mouse.down();
    await mouse.move(x, box.y + box.height / 2 + 0.45 * side, { steps: 12 });
    await mouse.up();
    await this.page.waitForSelector("#selection-name");
    await keyboard.type(name);
    await keyboard.press("Enter");
    await this.idle();
  }

  /** Tries `check` on the file until it is written whole. */
  async export(name, file, check) {
    await this.click("Export");
    await this.click(name);
    await expect(() => check(readFileSync(`${this.downloads}/${file}`))).toPass({ timeout: 60_000 });
  }
}

const test = base.extend({
  firefox: async ({ site }, use, info) => {
    const downloads = info.outputPath("downloads");
    mkdirSync(downloads, { recursive: true });
    const browser = await puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? findProgram("firefox-esr", "firefox"),
      defaultViewport: { width: 1440, height: 900 },
      extraPrefsFirefox: {
        "browser.download.folderList": 2,
        "browser.download.dir": downloads,
        "media.navigator.streams.fake": true,
        "media.navigator.permission.disabled": true,
      },
    });
    const page = await browser.newPage();
    const faults = [];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (fault) => faults.push(fault.message));
    await page.evaluateOnNewDocument(saveData);
    await page.goto(site.url);
    const firefox = new Firefox(page, downloads);
    await firefox.idle();
    await use(firefox);
    await browser.close();
    expect(faults).toEqual([]);
  },
});

function writeSamples(info, material, count) {
  const files = Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`${material}${n}.png`, sample(material, n)]),
  );
  const folder = writeTree(info.outputPath("samples"), files);
  return Object.keys(files).map((name) => `${folder}/${name}`);
}

test("Firefox segments photos, keeps the labels, and measures", async ({ firefox }) => {
  await firefox.click("Segment images");
  await firefox.add(LANDSCAPES, "[data-testid=map]");
  await firefox.nameColumn(0.06, "land");
  await firefox.nameColumn(0.94, "sky");
  const labelled = await firefox.texts(".classes .class");
  expect(labelled).toEqual([expect.stringMatching(/land\d./), expect.stringMatching(/sky\d./), expect.anything()]);
  await firefox.page.reload();
  await firefox.idle();
  expect(await firefox.texts(".classes .class")).toEqual(labelled);
  await firefox.click("Measure");
  await firefox.page.waitForSelector("[role=grid] tbody tr");
  await firefox.export("Download masks", "Untitled project-masks.zip", (zip) =>
    expect(new Set(readMask(unzipSync(zip)["masks/aitzgorri.png"]).mask)).toEqual(new Set([1, 2])),
  );
});

test("Firefox sorts images", async ({ firefox }, info) => {
  await firefox.click("Sort images");
  await firefox.add([...writeSamples(info, "brick", 12), ...writeSamples(info, "grass", 12)], "[data-testid=map]");
  await firefox.nameColumn(0.06, "left");
  await firefox.nameColumn(0.94, "right");
  await firefox.export("Download predictions", "Untitled project-predictions.csv", (table) => {
    const pairs = new Set(
      rows(table)
        .slice(1)
        .map(([image, label]) => `${image.slice(0, 5)} ${label}`),
    );
    expect([
      ["brick left", "grass right"],
      ["brick right", "grass left"],
    ]).toContainEqual([...pairs]);
  });
});

test("Firefox finds a defect", async ({ firefox }, info) => {
  await firefox.click("Find defects");
  await firefox.add(writeSamples(info, "grass", 8), "[aria-label=Parts] li");
  await firefox.add(writeSamples(info, "brick", 1), "[data-testid=part-verdict]");
  await expect.poll(() => firefox.texts("[aria-label=Parts] li")).toEqual([expect.stringMatching(/Fail.*brick0/)]);
});

test("Firefox classifies the belt, its camera and a phone's video", async ({ firefox, page: chromium }, info) => {
  const { page } = firefox;
  await firefox.click("Try the Belt example");
  await page.waitForSelector('::-p-xpath(//*[@data-testid="verdict"][contains(., "grass")])');
  await firefox.click("Stop");
  await firefox.click("Start the camera");
  await page.waitForSelector('::-p-xpath(//*[@data-testid="frames-classified"][. > 10])');
  const film = info.outputPath("rotated.mp4");
  writeFileSync(film, await rotatedVideo(chromium));
  await (await page.$("[data-testid=open-video]")).uploadFile(film);
  await page.waitForFunction(hasUprightAlarm, { timeout: 30_000 });
});
