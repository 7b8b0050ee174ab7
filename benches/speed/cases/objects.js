// Measuring the objects of masks, and the page's table of very many.
import { readFileSync } from "node:fs";
import { ONE_FRAME, fastest, writing } from "../clock.js";
import { loadModule } from "../engine.js";
import { blobs, powder } from "../inputs.js";
import { sized } from "../options.js";
import { scrollRate } from "../probe.js";
import { python } from "../python.js";
import { counted, duration, figure, inBytes, percent, rounded, timing } from "../report.js";
import { inTab } from "../tab.js";

/** The blur that sets the blobs' size, for many small ones and for a few large. */
const SIGMAS = [2, 24];

export async function objects() {
  const module = await loadModule();
  for (const sigma of SIGMAS) {
    for (const side of sized([512, 1024, 4096], [128])) {
      const path = await blobs(side, sigma);
      const mask = { mask: new Uint8Array(readFileSync(path)), width: side, height: side };
      const { count } = module.objects(mask, { classes: [1] });
      const peer = await python("peers.objects", path, side);
      if (count !== peer.count) throw new Error(`${count} objects, where scikit-image has ${peer.count}`);
      const input = `${side}x${side}, ${counted(count, "objects")}`;
      /** @param {import("../../../src/api/types.js").ObjectOptions} options */
      const time = (options) => fastest(() => module.objects(mask, { classes: [1], ...options }));
      const reference = { name: "`label` and `regionprops_table`", seconds: peer.seconds };
      timing(["Objects", "module", input], time({}), reference, { least: 10 });
      figure(["Objects, split", "module", input], duration(time({ split: true })));
      figure(["Objects, thin", "module", input], duration(time({ thin: [1] })));
    }
  }
}

export const manyObjects = () =>
  inTab(async ({ page, app, time, addFolder }) => {
    await addFolder(await powder(sized(2048, 256), sized(20, 2)));
    await app.click("Import 1 mask");
    const { seconds } = await time(() => app.tab("Measure"));
    const [input] = (await page.getByTestId("object-count").innerText()).split(" in ");
    figure(["Masks of 20 images, and their objects", "page", input], duration(seconds));

    const rate = await page.locator(".scroller").evaluate(scrollRate, { step: 0.003, seconds: sized(1.5, 0.3) });
    figure(["Scroll the table", "page", input], `${rounded(rate)} frames a second`, {
      beside: "the screen: 60",
      speed: percent(rate / 60),
      target: { words: "90%", holds: rate >= 54 },
    });
    const steps = {
      "Sort the table": page.getByRole("grid").getByRole("button", { name: /Perimeter/ }),
      "Select a row": page.getByRole("grid").locator("tbody tr").nth(6),
      "Select a bar": page.locator(".bar:has(rect:not(.column))").last(),
    };
    for (const [work, control] of Object.entries(steps)) {
      timing([work, "page", input], (await time(() => control.click())).seconds, ONE_FRAME);
    }
    await app.click("Clear");
    const { bytes } = await app.measurements("Objects (CSV)");
    const { input: start, done } = await app.idle();
    timing(["Export: objects", "page", input], (done - start) / 1000, writing(bytes), { note: inBytes(bytes.length) });
  });
