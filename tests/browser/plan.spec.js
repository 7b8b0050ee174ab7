// The plan of an import: the page and the command agree on it, and a person can correct it.
import { expect, test, textonic } from "./app.js";
import { MATERIALS, png, sample, scene, sceneMask } from "./pictures.js";

const files = (numbers, path, make) => Object.fromEntries(numbers.map((n) => [path.replace("#", n), make(n)]));
const inSplit = (split, numbers) =>
  Object.assign({}, ...MATERIALS.map((name) => files(numbers, `${split}/${name}/#.png`, (n) => sample(name, n))));
const square = {
  label: "wall",
  shape_type: "rectangle",
  points: [
    [0, 0],
    [80, 160],
  ],
};

const VOC = {
  ...files([0, 1, 2, 4], "JPEGImages/s#.png", scene),
  ...files([0, 1, 2, 4], "SegmentationClass/s#.png", sceneMask),
  ...files([0, 1, 2, 4], "SegmentationObject/s#.png", (n) => sceneMask(n + 1)),
  "ImageSets/Segmentation/val.txt": "s4\n",
  "class_names.txt": "ground\na\nbrick\nb\ngrass\nc\ngravel",
  "README.md": "words",
};
const SETS = {
  voc: VOC,
  splits: { ...inSplit("train", [0, 1, 2]), ...inSplit("val", [3, 4]), "train/grass/copy.png": sample("brick", 0) },
  labelme: {
    ...files([0, 3, 6], "#.png", scene),
    ...files([0, 3, 6], "#.json", (n) => JSON.stringify({ imagePath: `${n}.png`, shapes: [square] })),
  },
};

test("the page and the command read a data set alike", async ({ app, page }) => {
  for (const [name, set] of Object.entries(SETS)) {
    await app.addFolder(name, set);
    await page.getByRole("dialog").locator(".primary").click();
    await app.idle();
    const project = await app.export("Download project");
    const [ofPage, ofCommand] = [project.path, `${app.folder}/${name}`].map((data) =>
      JSON.parse(textonic("evaluate", data, "--json")),
    );
    expect(ofPage, name).toEqual(ofCommand);
    expect([ofPage.classes.map((own) => own.name), ofPage.count]).toEqual(
      {
        voc: [MATERIALS, 256 * 160],
        splits: [MATERIALS, 6],
        labelme: [["background", "wall"], 3 * 256 * 160],
      }[name],
    );
    await page.getByTitle("Projects").click();
    await app.click("New project");
  }
});

test("the plan shows its pairs, can be corrected, and is one step to undo", async ({ app, page }) => {
  await app.addFolder("voc", VOC);
  const dialog = page.getByRole("dialog");
  await expect(page.getByTestId("image-count")).toHaveText("0 images");
  await expect(dialog.getByRole("row", { name: /SegmentationObject/ })).toContainText("4 skipped");
  await expect(dialog.getByRole("row", { name: /README/ })).toContainText("1 skipped");
  const tinted = () =>
    page
      .getByTestId("pairs")
      .locator("canvas")
      .nth(1)
      .evaluate((canvas) => canvas.toDataURL());
  const before = await tinted();
  await app.choose("Class of value 2", "Unlabelled");
  await expect.poll(tinted).not.toBe(before);

  await app.choose("Take voc/SegmentationObject/*.png as", "Masks");
  await expect(dialog.getByRole("row", { name: /SegmentationClass/ })).toContainText("4 skipped");
  await dialog.getByRole("checkbox", { name: "Hold out the test split" }).click();
  await expect(dialog).not.toContainText("held out for testing");
  await app.click("Import 4 masks");
  expect((await app.counts()).reduce((sum, count) => sum + count)).toBe(4 * 64 * 40);
  await app.click("Undo");
  await expect(page.getByTestId("image-count")).toHaveText("0 images");

  const steps = png(256, 160, (x) => 1 + (x >> 5));
  await app.addFolder("many", { "a.png": scene(0), "a_gt.png": steps });
  await dialog.getByRole("checkbox", { name: "All rows" }).check();
  await dialog.getByRole("checkbox", { name: "8", exact: true }).uncheck();
  await app.choose("Class of the ticked rows", "New class: class 1");
  await app.click("Import 1 mask");
  expect([await app.classNames(), await app.counts()]).toEqual([
    ["class 1", "class 8", "Ignored"],
    [56 * 40, 8 * 40, 0],
  ]);
});
