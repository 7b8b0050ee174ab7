// The JavaScript module as a package: packed, installed elsewhere, and used as its manual shows.
import { expect, test } from "@playwright/test";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { textonic } from "./app.js";
import { classFolders, scene, sceneMask, writeTree } from "./pictures.js";

const manual = readFileSync("docs/module.md", "utf8");
const blocksOf = (language) =>
  manual
    .split("```" + language + "\n")
    .slice(1)
    .map((block) => block.split("```")[0])
    .join("\n");

let folder;

const attempt = (program, ...args) => spawnSync(program, args, { cwd: folder, encoding: "utf8" });

function run(program, ...args) {
  const { status, stdout, stderr } = attempt(program, ...args);
  expect(status, stdout + stderr).toBe(0);
  return stdout.trim();
}

test.describe.configure({ mode: "default" });

// Outside the checkout, so that nothing is found in its node_modules.
test.beforeAll(() => {
  folder = writeTree(mkdtempSync(join(tmpdir(), "textonic-")), { "package.json": '{ "type": "module" }' });
  const npm = (...args) => run("npm", ...args, "--offline", "--cache", "cache");
  const [{ filename }] = JSON.parse(npm("pack", resolve("dist/api"), "--json"));
  npm("install", `./${filename}`, "--no-audit", "--no-fund");
});

test.afterAll(() => rmSync(folder, { recursive: true }));

test("the manual's program prints what its comments say", () => {
  writeTree(join(folder, "materials"), classFolders(6));
  for (const number of [0, 1, 2]) {
    const files = { [`images/${number}.png`]: scene(number), [`masks/${number}.png`]: sceneMask(number) };
    writeTree(join(folder, "scenes"), files);
  }
  for (const name of ["materials", "scenes"]) {
    textonic("train", join(folder, name), "-o", join(folder, `${name}.textonic`));
  }
  const program = blocksOf("js");
  const promised = [...program.matchAll(/^console\.log\(.*\); \/\/ (.*)$/gm)].map((match) => match[1]);
  expect(promised).not.toEqual([]);
  writeTree(folder, { "manual.js": program });
  // Under the test runner, Node would print numbers in colour.
  expect(run("env", "FORCE_COLOR=0", "node", "manual.js").split("\n")).toEqual(promised);
});

test("a bundler finds the wasm and the weights by the package's name", () => {
  const program = `for (const name of ["textonic_bg.wasm", "dinov2-small.safetensors"])
    console.log(String(fs.statSync(new URL(import.meta.resolve("textonic/" + name))).size > 1e5));`;
  expect(run("node", "--input-type=module", "--eval", `import fs from "node:fs"; ${program}`)).toBe("true\ntrue");
});

test("the types accept the manual and refuse a wrong option", () => {
  const wrong = 'import { som } from "textonic";\nsom(new Float32Array(4), 2, { grid: "round" });\n';
  // The program's last part knows which kind of answer each model gives, which the types cannot.
  const [program] = blocksOf("js").split("import { readFile }");
  writeTree(folder, { "program.ts": program, "typed.ts": blocksOf("ts"), "wrong.ts": wrong });
  const tsc = [resolve("node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  run(...tsc, "program.ts", "typed.ts");
  expect(attempt(...tsc, "wrong.ts").stdout).toContain(`'"round"' is not assignable`);
});

test("an option that JSON would change or drop is refused", () => {
  const image = "{ data: new Uint8Array(16), width: 4, height: 4 }";
  for (const [patch, cause] of [
    ["NaN", "NaN or infinite"],
    ["2n", "plain numbers"],
  ]) {
    const program = `import init, { features } from "textonic"; await init(); features(${image}, { patch: ${patch} });`;
    expect(attempt("node", "--input-type=module", "--eval", program).stderr).toContain(cause);
  }
});
