// The thesis's 22 photos: the first map, reopening, and what a second core buys.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { command } from "../engine.js";
import { PHOTO, photos } from "../inputs.js";
import { sceneModel } from "../models.js";
import { options, sized } from "../options.js";
import { extractionEnd } from "../probe.js";
import { python } from "../python.js";
import { scikitImage } from "../references.js";
import { figure, inBytes, percent, timing } from "../report.js";
import { inTab } from "../tab.js";

const COUNT = sized(22, 2);
const RINGS = "riu2:8,1+16,2+24,3";
const INPUT = `${COUNT} photos of ${PHOTO.words}`;

export async function project() {
  const code = readdirSync(options.dist, { recursive: true, encoding: "utf8" }).filter(
    (name) => /\.(wasm|js|css|html)$/.test(name) && !name.startsWith("api"),
  );
  const bytes = code.reduce(
    (sum, name) => sum + gzipSync(readFileSync(join(options.dist, name)), { level: 9 }).length,
    0,
  );
  figure(["Code, gzipped", "page", ""], inBytes(bytes), { target: { words: "3 MB", holds: bytes <= 3e6 } });

  const paths = await photos(COUNT);
  const peer = { name: "Pillow, scikit-image and numbasom", seconds: await python("first_map.seconds", paths) };
  await inTab(async ({ add, reopen }) => {
    const { seconds, blocked } = await add(paths);
    timing(["Import, to the map", "page", INPUT], seconds, peer, { least: 2 });
    figure(["Blocked meanwhile", "page", INPUT], percent(blocked), { target: { words: "5%", holds: blocked < 0.05 } });
    timing(["Reopen", "page", INPUT], (await reopen()).seconds, await scikitImage(PHOTO), { least: 2 });
  });
}

/**
 * The seconds for a whole import, and for extraction alone and prediction. Those two are also timed the third time,
 * when the browser no longer optimises the wasm beside the workers.
 * @param {string[]} paths
 * @param {string} model
 * @param {number} workers
 */
const inPage = (paths, model, workers) =>
  inTab(
    async ({ page, app, add, time }) => {
      const [whole, extractions, predictions] = [await add(paths), [0, 0, 0], [0, 0, 0]];
      await app.tab("Live");
      await time(() => page.getByTestId("open-model").setInputFiles(model));
      const apply = () => page.getByTestId("apply-model").setInputFiles(paths);
      for (const round of predictions.keys()) {
        predictions[round] = (await time(apply)).seconds;
        await app.press("Escape");
      }
      await app.click("Settings");
      for (const [round, spec] of [RINGS, "riu2:24,3+16,2+8,1", RINGS].entries()) {
        const watch = await page.evaluateHandle(extractionEnd);
        await time(() => app.fill("In the papers' notation", spec));
        extractions[round] = await watch.evaluate(({ seconds }) => seconds);
      }
      return [whole.seconds, extractions[0], extractions[2], predictions[0], predictions[2]];
    },
    { workers },
  );

/** @type {(paths: string[], model: string, threads: number) => number[]} */
const inCommand = (paths, model, threads) => [
  command(["features", ...paths, "--patch", "64"], { output: "rows.npy", threads }).seconds,
  command(["predict", model, ...paths], { output: "out", threads }).seconds,
];

export async function workers() {
  for (const count of sized([COUNT, 5 * COUNT], [COUNT])) await compareWorkers(count);
}

/** @param {number} count */
async function compareWorkers(count) {
  const [paths, { path }] = [await photos(count), await sceneModel()];
  for (const [through, run, works] of /** @type {const} */ ([
    [
      "page",
      inPage,
      [
        "Import, to the map",
        ...[`Decode and extract \`${RINGS}\``, "Apply a model"].flatMap((work) => [work, `${work}, the third time`]),
      ],
    ],
    ["command", inCommand, ["`features --patch 64`", "`predict`"]],
  ])) {
    const [one, two] = [await run(paths, path, 1), await run(paths, path, 2)];
    works.forEach((work, at) =>
      timing(
        [`${work}, two workers`, through, `${count} photos of ${PHOTO.words}`],
        two[at],
        { name: "one worker", seconds: one[at] },
        { least: 1.7 },
      ),
    );
  }
}
