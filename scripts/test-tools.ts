import { homedir } from "node:os";
import { join } from "node:path";

const TOOLS = process.env.EVALLENS_TEST_TOOLS ?? join(homedir(), ".cache", "evallens");

/** The real programs that tests run against, and where `npm test` installs them from conda-forge. */
export const CODE_SERVER = { spec: "code-server=4.114.0", prefix: join(TOOLS, "code-server"), program: "bin/node" };
export const LLAMA_CPP = { spec: "llama.cpp=*=cpu*", prefix: join(TOOLS, "llama"), program: "bin/llama-server" };

export const WINDOWS_TOOLS = {
  spec: ["--platform", "win-64", "nodejs=22", "python=3.12"],
  prefix: join(TOOLS, "windows"),
  program: "node.exe",
};

export const WINE = {
  /** Written once Wine's own folder is set up. */
  ready: join(TOOLS, "wine", "ready"),
  variables: {
    WINEPREFIX: join(TOOLS, "wine"),
    WINEDEBUG: "-all",
    // It would offer to download .NET and a browser, and add itself to the desktop's menus.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
    LC_ALL: "C.UTF-8",
  },
};

const VENV = join(TOOLS, "python-apps");
/** The SDKs and the agent framework that the Python apps of the tests are written on. */
export const PYTHON_APPS = {
  requirements: "test/fixtures/apps/requirements.txt",
  prefix: VENV,
  python: join(VENV, process.platform === "win32" ? "Scripts/python.exe" : "bin/python"),
};

const REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac";
/** A small instruction model from Hugging Face (Apache-2.0), and where it is kept for llama.cpp. */
export const TRAINED_MODEL = {
  repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
  revision: REVISION,
  file: join(TOOLS, "models", `smollm2-135m-instruct-${REVISION.slice(0, 7)}.gguf`),
};
