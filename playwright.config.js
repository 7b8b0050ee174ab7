import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./tests/browser/site.js";

export default defineConfig({
  testDir: "tests/browser",
  outputDir: "target/browser-tests",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  projects: [
    // No retries here: a second try could hide a race in saving.
    { name: "page", grepInvert: /@camera/ },
    // The camera plays in real time, so a stalled machine can miss a scene. The report lists each test that was retried.
    { name: "camera", grep: /@camera/, retries: process.env.CI ? 2 : 0 },
  ],
  timeout: 240_000,
  expect: { timeout: 45_000 },
  reporter: "list",
  use: { viewport: { width: 1440, height: 900 }, actionTimeout: 45_000, launchOptions: chromiumOptions() },
});
