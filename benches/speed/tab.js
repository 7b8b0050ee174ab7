// The page in a new Chromium, with a profile on disk: a private window would keep the project in memory.
import { chromium } from "@playwright/test";
import { appendFileSync, cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromiumOptions, serve } from "../../tests/browser/site.js";
import { newFolder, options } from "./options.js";
import { installMarks, settledMarks } from "./probe.js";

/** @typedef {Awaited<ReturnType<typeof openTab>>} Tab */

/** No step takes this long, so a page that does has hung. */
const PATIENCE_MILLISECONDS = 600_000;

/**
 * The page always starts at least two workers, so a copy of the site is told otherwise.
 * @param {number} workers
 */
function siteWithWorkers(workers) {
  const folder = newFolder();
  cpSync(options.dist, folder, { recursive: true });
  const code = readdirSync(folder).find((name) => name.startsWith("code")) ?? "code";
  appendFileSync(join(folder, code, "browser.js"), `\nworkerCount = () => ${workers};\n`);
  return folder;
}

/**
 * @param {import("@playwright/test").BrowserContext} context
 * @param {string} url
 * @param {{ workers?: number, mayRefine?: boolean }} more
 */
async function openTab(context, url, { workers, mayRefine }) {
  const [page] = context.pages();
  page.setDefaultTimeout(30_000);
  await page.addInitScript(installMarks);
  // By its URL, because the tests' driver has no types.
  const { App, saveData } = await import(pathToFileURL("tests/browser/app.js").href);
  if (!mayRefine) await page.addInitScript(saveData);
  const app = new App(page, url, newFolder());

  app.idle = async () => {
    const alarm = setTimeout(() => page.close(), PATIENCE_MILLISECONDS);
    return page.evaluate(settledMarks).finally(() => clearTimeout(alarm));
  };

  /**
   * The seconds from the last input of `act` until its result is drawn and saved.
   * @param {() => Promise<unknown>} act
   * @returns {Promise<{ seconds: number, saved: number, blocked: number }>}
   */
  async function time(act) {
    await act();
    const { input, done, saved, blocked } = await app.idle();
    return { seconds: (done - input) / 1000, saved: (saved - input) / 1000, blocked: blocked / (done - input) };
  }

  /** @param {string} noun */
  const total = async (noun) =>
    Number((await page.locator("footer .totals").innerText()).replaceAll(",", "").match(`(\\d+) ${noun}`)?.[1] ?? 0);

  /** @param {string[]} paths */
  async function add(paths) {
    const taken = await time(() => app.add(paths));
    if ((await total("image")) !== paths.length) throw new Error("the page did not take every image");
    return taken;
  }

  /** @param {string} folder */
  const addFolder = (folder) =>
    time(() => page.getByLabel("Choose a folder", { exact: true }).and(page.locator("input")).setInputFiles(folder));

  /** From the start of the navigation. */
  const reopen = () => time(() => page.reload().then(() => page.getByTestId("map").waitFor({ state: "attached" })));

  await app.open();
  // One more worker only runs the short jobs that the screen waits for.
  const started = page.workers().length - 1;
  if (workers && started !== workers) throw new Error(`the page started ${started} workers in place of ${workers}`);
  return { context, page, app, time, total, add, addFolder, reopen };
}

/**
 * @template T
 * @param {(tab: Tab) => Promise<T>} work
 * @param {{ args?: string[], workers?: number, mayRefine?: boolean, site?: string }} more new projects stay Fast without
 * `mayRefine`
 */
export async function inTab(work, { args = [], workers, mayRefine, site: folder = options.dist } = {}) {
  const [site, profile] = [await serve(workers ? siteWithWorkers(workers) : folder), newFolder()];
  let context;
  try {
    const viewport = { width: 1440, height: 900 };
    context = await chromium.launchPersistentContext(profile, { ...chromiumOptions(...args), viewport });
    return await work(await openTab(context, site.url, { workers, mayRefine }));
  } finally {
    await context?.close();
    site.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 3 });
  }
}
