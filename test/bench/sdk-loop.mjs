// The least that any tool must do: ask with the SDK's defaults, and write a line for each case.
import { createWriteStream, readFileSync } from "node:fs";
import OpenAI from "openai";

const [casesFile, baseURL, atOnce] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey: "benchmark" });
const cases = readFileSync(casesFile, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .values();
const results = createWriteStream("sdk-loop.jsonl");

async function work() {
  for (const { question, expected } of cases) {
    try {
      const { choices, usage } = await client.chat.completions.create({
        model: "gpt-4o-mini",
        messages: [{ role: "user", content: question }],
      });
      const output = choices[0].message.content;
      results.write(`${JSON.stringify({ question, expected, output, score: Number(output === expected), usage })}\n`);
    } catch {
      // A case that the SDK gives up on is lost, which the server's counts show.
    }
  }
}

await Promise.all(Array.from({ length: Number(atOnce) }, work));
results.end();
