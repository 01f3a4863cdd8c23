import { type Options, type Report, runAlone, runFile, runTests } from "./run-tests.js";

/** A model with its settings, to pass to `run` or to use on its own. */
export interface Client {
  options: Options;
  /** The model's answer to one prompt, without its thinking. Rejects if there is none. */
  ask(prompt: string, system?: string): Promise<string>;
  runFile(path: string, options?: Options): Promise<Report>;
  runTests(tests: Parameters<typeof runTests>[0], options?: Options): Promise<Report>;
}

export function createClient(options: Options = {}): Client {
  return {
    options,
    async ask(input, system) {
      // A row has secrets masked; a scorer sees the reply as it came.
      let said = "";
      const hear = (_case: unknown, output: string) => {
        said = output;
        return 1;
      };
      const suite = { name: "ask", cases: [{ id: "1", input, system }], scorers: { hear } };
      await runAlone(suite, {
        ...options,
        cases: undefined,
        tags: undefined,
        resultsDir: undefined,
        onResult: undefined,
      });
      return said;
    },
    runFile: (path, more) => runFile(path, { ...options, ...more }),
    runTests: (tests, more) => runTests(tests, { ...options, ...more }),
  };
}
