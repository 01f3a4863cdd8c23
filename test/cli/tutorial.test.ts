import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { pageText } from "../support/manual.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

it("the tutorial goes as it says, from an empty folder", async () => {
  const root = tempFolder();
  const exits: (number | null)[] = [];
  let [file, printed] = ["", ""];
  for (const [, prose = "", language, code = ""] of pageText("docs/tutorial.md").matchAll(
    /(.*?)^```(\w+)\n(.*?)^```/gms,
  )) {
    file = /`([\w.]+)`:\s*$/.exec(prose)?.[1] ?? file;
    const path = join(root, file);
    if (language === "sh") {
      for (const [line, args = "", exit] of code.matchAll(/^evallens (.*?) +# exits (\d)$/gm)) {
        const outcome = await runCli(root, args.split(" "));
        printed = outcome.stdout;
        expect(outcome.code, `${line}\n${printed}${outcome.stderr}`).toBe(Number(exit));
        exits.push(outcome.code);
      }
    } else if (language === "diff") {
      const [old = "", changed = ""] = code.split("\n").map((line) => line.slice(1));
      writeFileSync(path, readFileSync(path, "utf8").replace(old, changed));
    } else if (language === "text") expect(printed).toContain(code.trim());
    else writeFileSync(path, code);
  }
  expect(exits).toEqual([0, 0, 1, 1, 0, 0]);
});
