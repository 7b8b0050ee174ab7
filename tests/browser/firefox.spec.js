// The main walk in a stock Firefox, which Playwright cannot drive but Puppeteer can.
import { unzipSync } from "fflate";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import puppeteer from "puppeteer-core";
import { expect, saveData, test } from "./app.js";
import { LANDSCAPES, readMask } from "./pictures.js";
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

test("Firefox goes from photos to masks, and classifies its camera and a phone's video", async ({
  site,
  page: chromium,
}, info) => {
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
  try {
    const [page, faults] = [await browser.newPage(), []];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (fault) => faults.push(fault.message));
    const idle = () => page.waitForSelector('main[aria-busy="false"]');
    const click = (name) => page.locator(`::-p-xpath(//button[.="${name}"])`).click();
    const counts = () => page.$$eval(".classes .count", (all) => all.map((one) => one.textContent));
    await page.evaluateOnNewDocument(saveData);
    await page.goto(site.url);
    await idle();
    await (await page.$("[data-testid=add-images]")).uploadFile(...LANDSCAPES.map((path) => resolve(path)));
    const map = await page.waitForSelector("[data-testid=map]");
    await idle();
    const box = await ((await page.$("[data-testid=map]")) ?? map).boundingBox();
    for (const [key, x] of [
      ["1", 0.06],
      ["2", 0.94],
    ]) {
      await page.mouse.move(box.x + x * box.width, box.y + 0.2 * box.height);
      await page.mouse.down();
      await page.mouse.move(box.x + x * box.width, box.y + 0.8 * box.height, { steps: 8 });
      await page.mouse.up();
      await page.keyboard.press(key);
      await idle();
    }
    const labelled = await counts();
    expect(labelled).toEqual([expect.stringMatching(/\d\d/), expect.stringMatching(/\d\d/), ""]);
    await page.reload();
    await idle();
    expect(await counts()).toEqual(labelled);

    await click("Export");
    await click("Download masks");
    await expect(() => {
      const files = unzipSync(readFileSync(`${downloads}/Untitled project-masks.zip`));
      expect(new Set(readMask(files["masks/aitzgorri.png"]).mask)).toEqual(new Set([1, 2]));
    }).toPass({ timeout: 60_000 });

    await click("Live");
    await click("Start the camera");
    await page.waitForSelector('::-p-xpath(//*[@data-testid="frames-classified"][. > 10])');
    const film = info.outputPath("rotated.mp4");
    writeFileSync(film, await rotatedVideo(chromium));
    await (await page.$("[data-testid=open-video]")).uploadFile(film);
    await page.waitForFunction(hasUprightAlarm, { timeout: 30_000 });
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
  }
});
