// The Live tab on Chromium's file-backed camera.
import { setTimeout as sleep } from "node:timers/promises";
import { fakeCamera } from "../../../tests/browser/site.js";
import { median } from "../clock.js";
import { video } from "../inputs.js";
import { memoryGauge } from "../memory.js";
import { sceneModel } from "../models.js";
import { sized } from "../options.js";
import { attempt, duration, figure, inBytes, percent, rounded } from "../report.js";
import { inTab } from "../tab.js";

/** @param {import("@playwright/test").Page} page */
const reading = (page) =>
  page.evaluate(() => {
    const text = (/** @type {string} */ id) => document.querySelector(`[data-testid=${id}]`)?.textContent ?? "";
    return {
      seconds: performance.now() / 1000,
      frames: Number(text("frames-classified").replace(/\D/g, "")),
      delay: Number(text("pace").match(/(\d+) ms/)?.[1]) / 1000,
    };
  });

/**
 * @param {{ name: string, args?: string[], path?: string, rate: number }} setup a model's file, or its training's options
 * @param {number} seconds
 */
export async function watch({ name, args = [], path: given, rate }, seconds) {
  const path = given ?? (await sceneModel(...args)).path;
  const camera = fakeCamera(await video(rate));
  /** @param {import("../tab.js").Tab} tab */
  const read = async (tab) => {
    const [{ page, app, time }, gauge] = [tab, await memoryGauge(tab)];
    await app.tab("Live");
    await time(() => page.getByTestId("open-model").setInputFiles(path));
    await page.getByTestId("start-camera").click();
    await page.getByTestId("pace").filter({ hasText: "ms" }).waitFor();
    const readings = [];
    for (let second = 0; second <= seconds; second++) {
      await sleep(1000);
      readings.push({ ...(await reading(page)), bytes: await gauge() });
    }
    return readings;
  };
  const readings = await inTab(read, { args: camera });

  const [first, last] = [readings[0], readings[seconds]];
  const input = `1280x720 at ${rate} a second, for ${seconds} s`;
  const classified = (last.frames - first.frames) / (last.seconds - first.seconds);
  figure([`${name}: frames`, "page", input], `${rounded(classified)} a second`, {
    beside: `the camera: ${rate}`,
    speed: percent(classified / rate),
    target: { words: "95%", holds: classified >= 0.95 * rate },
  });
  const delay = median(readings.map((own) => own.delay));
  figure([`${name}: capture to result`, "page", input], duration(delay), {
    target: { words: `two frames, ${duration(2 / rate)}`, holds: delay <= 2 / rate },
  });
  // Medians over a tenth of the time even out the garbage collector. The first tenth is spent warming up.
  const tenth = Math.ceil(seconds / 10);
  const [early, late] = [readings.slice(tenth, 2 * tenth), readings.slice(-tenth)].map((some) =>
    median(some.map((own) => own.bytes)),
  );
  figure([`${name}: memory at the end`, "page", input], inBytes(late), {
    beside: `early on: ${inBytes(early)}`,
    target: seconds >= 600 ? { words: "within 10%", holds: late <= 1.1 * early } : undefined,
  });
}

const DEFAULT = { name: "Default scene model", args: [], rate: 30 };
const FAST = { name: "SOM on `u2:8,1`", args: ["--features", "u2:8,1", "--classifier", "som"], rate: 60 };

export async function live() {
  for (const setup of [DEFAULT, FAST]) await attempt(setup.name, () => watch(setup, sized(6, 2)));
}

export const liveMemory = () => watch(DEFAULT, sized(600, 2));
