import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import spawn from "cross-spawn";
import which from "which";
import { runProgram } from "./run-program.js";
import { CODE_SERVER, LLAMA_CPP, PYTHON_APPS, TRAINED_MODEL, WINDOWS_TOOLS, WINE } from "./test-tools.js";

const CREATE = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
const LEAN_CHROMIUM = "chromium-headless-shell";

const has = (program: string) => which.sync(program, { nothrow: true }) !== null;
const HAS_CONDA = process.platform === "linux" && has("micromamba");

/** Installs what `npm test` runs against, where this machine can. A test that lacks its tool skips, and so fails CI. */
export function installTestTools(): void {
  fromCondaForge(CODE_SERVER);
  fromCondaForge(LLAMA_CPP);
  fromDebian("chromium", ["chromium"]);
  // It only saves time, and older systems do not have it.
  if (spawn.sync("apt-cache", ["show", LEAN_CHROMIUM]).status === 0) fromDebian(LEAN_CHROMIUM, [LEAN_CHROMIUM]);
}

/** The same for `npm run test:extra`. */
export function installExtraTools(): void {
  fromCondaForge(LLAMA_CPP);
  if (HAS_CONDA && !existsSync(TRAINED_MODEL.file)) installTrainedModel();
  const python = ["python3", "python"].find(has);
  if (python) installPythonApps(python);
  if (HAS_CONDA && process.arch === "x64") installWindows();
}

function installWindows(): void {
  fromDebian("wine", ["wine", "wine64"]);
  if (!has("wine")) return;
  fromCondaForge(WINDOWS_TOOLS);
  if (existsSync(WINE.ready)) return;
  // Node refuses to start on the version that Wine claims by default.
  const { status } = spawn.sync("wine", ["winecfg", "-v", "win10"], {
    env: { ...process.env, ...WINE.variables },
    stdio: "ignore",
  });
  if (status === 0) writeFileSync(WINE.ready, "");
  else console.error("Could not set up Wine, which test/windows needs.");
}

function fromCondaForge({ spec, prefix, program }: typeof CODE_SERVER | typeof WINDOWS_TOOLS): void {
  if (HAS_CONDA && !existsSync(join(prefix, program))) runProgram("micromamba", [...CREATE, prefix, spec].flat());
}

function fromDebian(program: string, packages: string[]): void {
  if (has(program) || !has("apt-get") || process.getuid?.() !== 0) return;
  runProgram("apt-get", ["update", "--quiet"]);
  runProgram("apt-get", ["install", "--yes", "--quiet", "--no-install-recommends", ...packages]);
}

/** A failure leaves no environment, so its tests skip, or fail in CI. */
function installPythonApps(system: string): void {
  const { requirements, prefix, python } = PYTHON_APPS;
  const succeeds = (program: string, args: string[]) => spawn.sync(program, args, { stdio: "inherit" }).status === 0;
  const install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", requirements];
  if ((existsSync(python) || succeeds(system, ["-m", "venv", prefix])) && succeeds(python, install)) return;
  rmSync(prefix, { recursive: true, force: true });
  console.error(`Could not install ${requirements}, which test/extra/python-sdks.test.ts needs.`);
}

/** Keeps only the finished file. A hub that is out of reach stops no other test: the model's own skips, or fails in CI. */
function installTrainedModel(): void {
  const { repository, revision, file } = TRAINED_MODEL;
  mkdirSync(dirname(file), { recursive: true });
  const scratch = mkdtempSync(`${file}-`);
  const [python, converted] = [join(scratch, "python"), join(scratch, "model.gguf")];
  const env = { ...process.env, HF_HUB_CACHE: join(scratch, "hub") };
  const succeeds = (program: string, args: string[]) =>
    spawn.sync(program, args, { env, stdio: "inherit" }).status === 0;
  if (
    succeeds("micromamba", [...CREATE, python, "gguf=0.17", "huggingface_hub"]) &&
    succeeds(join(python, "bin", "python"), ["scripts/download-as-gguf.py", repository, revision, converted])
  ) {
    renameSync(converted, file);
  } else console.error(`Could not install ${repository}, which test/extra/trained-model.test.ts needs.`);
  rmSync(scratch, { recursive: true });
}
