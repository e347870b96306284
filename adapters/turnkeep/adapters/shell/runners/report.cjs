// Loaded by every Node of a check. It starts `node --test` again, with one more reporter.
// Reporters in NODE_OPTIONS would share one file, stop an old Node, and clash with the project's.
"use strict";

function hasJunit() {
  try {
    return Boolean(require("node:test/reporters").junit);
  } catch (error) {
    return false;
  }
}

function count(option) {
  const words = (process.env.NODE_OPTIONS || "").split(/[\s"]+/).concat(process.execArgv);
  return words.filter((word) => word.split("=")[0].replace(/_/g, "-") === option).length;
}

// What Node would do unasked, and no longer does once it has our reporter.
function defaults() {
  const reporters = count("--test-reporter");
  if (reporters > 1 || count("--test-reporter-destination") > 0) return [];
  const usual = process.stdout.isTTY || parseInt(process.versions.node) >= 23 ? "spec" : "tap";
  const named = reporters ? [] : ["--test-reporter=" + usual];
  return named.concat("--test-reporter-destination=stdout");
}

function runWithReport(folder) {
  // A runner that a test starts must not report.
  const env = Object.assign({}, process.env);
  delete env.TURNKEEP_REPORTS;
  if (env.PYTEST_ADDOPTS) {
    env.PYTEST_ADDOPTS = env.PYTEST_ADDOPTS.replace(env.TURNKEEP_STAND_IN || "", "");
  }
  const report = folder + "/node-" + require("crypto").randomBytes(8).toString("hex") + ".xml";
  const words = process.execArgv.concat(
    defaults(),
    ["--test-reporter=junit", "--test-reporter-destination=" + report],
    process.argv.slice(1)
  );
  const ran = require("child_process").spawnSync(process.execPath, words, { env, stdio: "inherit" });
  if (ran.error) return;
  process.exit(ran.signal ? 128 + require("os").constants.signals[ran.signal] : ran.status);
}

if (
  process.execArgv.includes("--test") &&
  process.env.TURNKEEP_REPORTS &&
  !process.env.PYTEST_CURRENT_TEST &&
  !process.env.NODE_TEST_CONTEXT &&
  require("worker_threads").isMainThread &&
  hasJunit()
) {
  runWithReport(process.env.TURNKEEP_REPORTS);
}
