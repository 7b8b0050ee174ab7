// The guide's questions and its learning curve, and proposals.
import { expect, rows, test } from "./app.js";
import { distance, scaleColour } from "./canvas.js";
import { MATERIALS, readMask, sample, upload } from "./pictures.js";

const total = (counts) => counts.reduce((sum, count) => sum + count);

test("the easy ones are suggested, and the guide asks about the hard ones", async ({ app, page }) => {
  await app.labelMaterials();
  const counts = await app.counts();
  await app.help("Label the easy ones");
  await expect(page.locator(".suggestions")).toContainText(/^\d{3} /);
  await app.click("Clear");
  expect(await app.counts()).toEqual(counts);

  const advice = page.locator(".advice");
  await app.help("Suggest what to label");
  await expect(advice).toContainText(/\b1 of 17\b/);
  const asked = await app.selected();
  await expect(page.locator(".tiles li"), "a question shows all its samples").toHaveCount(asked);
  await app.press("2");
  expect((await app.counts())[1]).toBe(counts[1] + asked);

  await app.press("Control+z");
  await expect(advice, "undo brings the question back").toContainText(/\b1 of 17\b/);
  expect([await app.selected(), await app.counts()]).toEqual([asked, counts]);
  await app.press("Control+Shift+z");
  await expect(advice).toContainText(/\b2 of 17\b/);

  const second = await app.selected();
  await app.press("Alt+d");
  await expect(advice).toContainText(/\b2 of 17\b/);
  await app.press("Escape");
  expect(await app.selected(), "a look inside leaves the question whole").toBe(second);
  await app.press("Alt+d");
  await app.press("a", "2", "Alt+s");
  await expect(advice).toContainText(/\b4 of 17\b/);
  await app.click("Stop");

  await app.help("Guide me");
  for (let round = 0; round < 4; round++) await app.press("1", ...Array(16).fill("Alt+s"));
  await expect(page.locator(".suggestions"), "co-training follows four active rounds").toBeVisible();
  await expect(advice).toContainText(/\b1 of 17\b/);
});

test("the learning curve shows what the last round changed, for these features", async ({ app, page }) => {
  await app.labelMaterials();
  const predicted = async () => {
    const files = Object.entries((await app.export("Download masks")).unzip());
    return files.filter(([name]) => name.endsWith(".png")).flatMap(([, bytes]) => [...readMask(bytes).mask]);
  };
  await app.help("Guide me");
  await app.press("2", "Escape");
  await app.help("Guide me");
  await app.click("Stop");
  const before = await predicted();
  await app.help("Guide me");
  await app.press(...Array(17).fill("1"));
  const after = await predicted();
  const changed = (100 * before.filter((id, at) => id !== after[at]).length) / before.length;
  expect(changed).toBeGreaterThan(8);

  const words = await page.locator(".curve summary").textContent();
  expect(words).toContain("Go on");
  expect(Math.abs(parseFloat(words.match(/[\d.]+%/)) - changed)).toBeLessThan(3);
  await app.open();
  await expect(page.locator(".curve summary")).toHaveText(words);
  await app.click("Settings");
  await app.choose("Describe texture by", "Fine to coarse, any rotation");
  await app.press("Escape");
  await expect(page.locator(".curve")).toHaveCount(0);
  await app.click("Undo");
  await expect(page.locator(".curve summary")).toHaveText(words);
});

test("a stray number never labels the image in view", async ({ app, page }) => {
  const numbers = [...Array(12).keys()];
  await app.add(MATERIALS.flatMap((name) => numbers.map((n) => upload(`${name}${n}.png`, sample(name, n)))));
  await app.name("one");
  await app.name("other");
  await app.press("1");
  await app.show("grass0.png");
  await app.press("2");
  expect(await app.counts(), "images are labelled one by one").toEqual([1, 1, 0]);

  await app.help("Suggest what to label");
  await page.locator(".tiles .tile").first().click();
  await app.press("Escape", "1");
  expect(total(await app.counts())).toBe(2);
  await expect(app.notices()).toContainText("Nothing is selected");

  await app.help("Guide me");
  const questions = Number((await page.locator(".advice").textContent()).match(/of (\d+)/)[1]);
  await app.press(...Array(questions - 1).fill("Alt+s"));
  const asked = await app.selected();
  // The second comes while the next round is prepared.
  await page.evaluate(() => ["1", "1"].forEach((key) => window.dispatchEvent(new KeyboardEvent("keydown", { key }))));
  await app.idle();
  expect(total(await app.counts())).toBe(2 + asked);
});

test("paper is graded from coarse to fine, and a proposal is replaced or cleared whole", async ({ app, page }) => {
  await app.example("Paper");
  const flocs = async (count) => {
    const labels = rows((await app.export("Download labels")).bytes).slice(1);
    return Array.from({ length: count }, (_, grade) => {
      const own = labels.filter((row) => row[1] === `Grade ${grade + 1}`);
      expect(own).toHaveLength(180 / count);
      return total(own.map((row) => Number(row[0].match(/floc(\d+)/)[1]))) / own.length;
    });
  };
  const propose = async (count) => {
    await app.help("Propose ordered grades", () => app.choose("Classes or grades to propose", String(count)));
    expect(await app.classNames()).toHaveLength(count + 1);
  };
  for (const count of [6, 5, 4, 3]) {
    await propose(count);
    await app.click("Accept");
    const means = await flocs(count);
    expect(means).toEqual(means.toSorted((a, b) => a - b));
    expect(means.at(-1) - means[0]).toBeGreaterThan(4);
    if (count === 3) {
      await app.help("Reverse the grades");
      expect(await flocs(count)).toEqual(means.toReversed());
      await app.click("Undo");
    }
    await app.click("Undo");
  }
  const colours = Object.values(await app.palette());
  expect(Math.max(...colours.map((colour, grade) => distance(colour, scaleColour(grade / 2))))).toBeLessThan(3);
  await app.click("Clear");
  expect(await app.classNames()).toEqual([]);
  await app.click("Settings");
  await expect(page.getByRole("combobox", { name: "Method" }).locator("option:checked")).toHaveText("Best overall");
});
