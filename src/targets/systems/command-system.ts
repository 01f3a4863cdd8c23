import { isUtf8 } from "node:buffer";
import { isAbsolute, resolve } from "node:path";
import { CaseError, UsageError } from "../../core/errors.js";
import { jsonIn } from "../../core/loose-json.js";
import { maskArguments } from "../../core/mask-secrets.js";
import { isSecretVariable, MASK } from "../../core/secrets.js";
import type { CommandSpec } from "../../core/target-spec.js";
import { pathKey, relativeName } from "../disk-paths.js";
import type { Environment } from "../environment.js";
import { findProgram, startChild, variablesFor } from "../scripts/child-process.js";
import { WINDOWS } from "../scripts/kill-tree.js";
import { MAX_OUTPUT_MB } from "../scripts/protocol.js";
import { withTimeLimit } from "../waits.js";
import type { CommandRelay } from "../watching/command-relay.js";
import { Link, type Trace, type Watcher } from "../watching/watcher.js";
import { withImportedFiles } from "./identity.js";
import { readSdkValue } from "./read-returned.js";
import { inputOf, isEnvelope, readReply, type System } from "./system.js";

/** One process per case: the case on standard input, the reply on standard output. */
export function commandSystem(spec: CommandSpec, environment: Environment, watcher?: Watcher): System {
  const { argv, cwd, input: format = "text" } = spec;
  const env = variablesFor(environment);
  // A shell has put the key in the place of `$MY_KEY`, where nothing else need show that it is one.
  const isKey = (word: string) =>
    Object.entries(env).some(([name, value]) => value === word && isSecretVariable(name, word));
  const masked = maskArguments(argv, environment.noteSecret).map((word) => (isKey(word) ? MASK : word));
  const settings = { command: masked[0], cwd: relativeName(environment, cwd) || ".", input: format };
  let checked: Promise<string> | undefined;
  const program = () => (checked ??= checkProgram(spec, env));
  const files = argv
    .filter((word, at) => at > 0 || !isInstalled(word, environment.root))
    .map((word) => resolve(cwd, word.replaceAll("\\", "/")));
  let relay: Promise<CommandRelay> | undefined;
  const watch = async (watcher: Watcher, trace: Trace) => {
    relay ??= import("../watching/command-relay.js").then(
      async ({ CommandRelay }) => new CommandRelay(env, cwd, await withImportedFiles(files, environment.root)),
    );
    return (await relay).open(new Link(watcher).lineFor(trace), watcher.standIns);
  };
  return {
    settings,
    definition: [settings, masked],
    files,
    close: async () => (await relay)?.close(),
    authorize: async () => void (await program()),
    async call(request, { signal, halt }, trace?: Trace) {
      const path = await program().catch(({ message }: Error) => Promise.reject(new CaseError("setup", message)));
      halt.throwIfAborted();
      const [input, context] = inputOf(request);
      if (context.attachments && format !== "json" && !spec.args) {
        throw new CaseError(
          "invalid_case",
          'This case has attachments, and the command reads only text. Give it "input: json".',
        );
      }
      const stdin = format === "json" ? JSON.stringify({ input, ...context }) : input;
      const words = [path, ...argv.slice(1), ...(spec.args?.(request) ?? [])];
      const watched = watcher && trace && (await watch(watcher, trace));
      if (trace?.options.replay && !watched?.isTraced) {
        throw new CaseError(
          "missing_reply",
          "The command cannot be traced here, so a replay could call its models. Set its base URL's variable.",
        );
      }
      return withTimeLimit(environment.timeoutMs, signal, async (limited) => {
        const began = performance.now();
        const child = startChild(
          words,
          { cwd, env: { ...env, ...watched?.variables, EVALLENS_SESSION: context.session }, stdio: "pipe" },
          environment.log,
        );
        limited.addEventListener("abort", child.kill);
        const chunks: Buffer[] = [];
        let room = MAX_OUTPUT_MB * 2 ** 20;
        child.process.stdout?.on("data", (chunk: Buffer) => {
          room -= chunk.length;
          if (room < 0) child.kill();
          else chunks.push(chunk);
        });
        child.process.stdin?.end(stdin);
        const { ok, started, description } = await child.ended;
        if (room < 0) throw new CaseError("crash", `The command printed more than the limit of ${MAX_OUTPUT_MB} MB.`);
        if (!ok) throw new CaseError(started ? "crash" : "setup", `The command ${description}`);
        const text = printedText(Buffer.concat(chunks)).replace(/\r?\n$/, "");
        const json = jsonIn(text);
        const ms = performance.now() - began;
        const known = await readSdkValue(json, { request, ms, prices: environment.prices });
        return known ?? readReply(isEnvelope(json) ? json : text, ms);
      }).finally(watched?.close);
    },
  };
}

/** Programs for Windows add a carriage return to each line, and may print in a code page that nothing names. */
function printedText(bytes: Buffer): string {
  const text = new TextDecoder().decode(bytes);
  if (!WINDOWS) return text;
  if (isUtf8(bytes)) return text.replaceAll("\r\n", "\n");
  throw new CaseError(
    "crash",
    'The command printed text that is not UTF-8. In a batch file, begin with "chcp 65001 >nul".',
  );
}

/** An interpreter differs from one machine to the next, and is no part of the user's system. */
function isInstalled(program: string, root: string): boolean {
  return (
    (isAbsolute(program) && !pathKey(program).startsWith(pathKey(root))) ||
    /(^|[/\\])(\.?venv|node_modules)[/\\]/.test(program)
  );
}

async function checkProgram({ name, argv, cwd, args }: CommandSpec, env: NodeJS.ProcessEnv): Promise<string> {
  // A stored run's name is all that the editor has to start it again from.
  if (argv.some((word) => word.includes(MASK))) {
    throw new UsageError(`The key in "${name}" was not stored. Run the command again as you first wrote it.`);
  }
  const [program = ""] = argv;
  const path = findProgram(program, cwd, env);
  if (path === undefined) {
    throw new UsageError(`There is no program named "${maskArguments([program])}", or it is not executable.`);
  }
  if (args && WINDOWS && !/\.(exe|com)$/i.test(path)) {
    throw new UsageError(
      `Windows runs ${program} through cmd.exe, which must not be given a case's text. Name an .exe, such as node or python.`,
    );
  }
  return path;
}
