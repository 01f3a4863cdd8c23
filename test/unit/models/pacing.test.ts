import { describe, expect, it } from "vitest";
import { seeded } from "../../support/random.js";
import { delay, type Endpoint, limitedEndpoint, simulate, slottedEndpoint } from "../../support/simulated-endpoint.js";

// All times here are simulated, so they are the same on any machine.

const servers = (["bucket", "fixed", "sliding"] as const).flatMap((kind) =>
  (["headers", "retry-after", "nothing"] as const).map((tells) => ({ kind, tells })),
);
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

describe.each(servers)("a $kind limit that tells $tells", (server) => {
  it.each([
    { name: "20 a second, quick replies", limit: 20, windowMs: 1000, latencyMs: 5 },
    { name: "20 a second, slower replies", limit: 20, windowMs: 1000, latencyMs: 200 },
    { name: "120 a minute", limit: 120, windowMs: 60_000, latencyMs: 1000 },
    { name: "60,000 tokens a minute", limit: 60_000, windowMs: 60_000, latencyMs: 1000, tokens: 400 },
  ])("is used in full, with few refusals: $name", async (limit) => {
    const seen = await simulate(limitedEndpoint({ ...server, ...limit }), 1000, {
      concurrency: 64,
      tokens: limit.tokens,
    });
    const ownSeconds = ((1000 * (limit.tokens ?? 1)) / limit.limit) * (limit.windowMs / 1000);
    expect(seen.latencies).toHaveLength(1000);
    expect(seen.seconds / ownSeconds).toBeLessThan(1.1);
    expect(seen.throttled).toBeLessThanOrEqual(50);
  });
});

it.each(servers.filter(({ tells }) => tells !== "headers"))(
  "a distant server, whose refusals take 60 ms, refuses under 5%: a $kind limit that tells $tells",
  async (server) => {
    const limited = limitedEndpoint({ ...server, limit: 120, windowMs: 60_000, latencyMs: 1000 });
    const distant: Endpoint = (model) => delay(30).then(() => limited(model).finally(() => delay(30)));
    expect((await simulate(distant, 1000, { concurrency: 64, local: false })).throttled).toBeLessThanOrEqual(50);
  },
);

describe("two models on one host", () => {
  it.each([true, false])("are not both silenced by one's Retry-After (local: %s)", async (local) => {
    const times: [number[], number[]] = [[], []];
    const endpoint: Endpoint = async (model) => {
      const refused = times[model]?.push(performance.now()) === 1 && model === 0;
      await delay(refused ? 1 : 10);
      return { status: refused ? 429 : 200, headers: refused ? { "retry-after": "90" } : {} };
    };
    const seen = await simulate(endpoint, 100, { models: 2, local });
    const spans = times.map((sent) => Math.max(...sent) - Math.min(...sent));
    expect([seen.latencies.length, ...spans.map((ms) => ms >= 90_000)]).toEqual([100, true, false]);
  });

  it("do not both stop when one's limit never clears", async () => {
    const endpoint: Endpoint = (model) =>
      delay(5).then(() => (model ? { status: 200, headers: {} } : { status: 429, headers: { "retry-after": "7200" } }));
    const seen = await simulate(endpoint, 100, { models: 2 });
    expect([seen.latencies.length, seen.errors.length]).toEqual([50, 50]);
  });

  it("share the one slot of a local server", async () => {
    const endpoint = slottedEndpoint(1, () => 1000);
    expect(mean((await simulate(endpoint, 400, { models: 2 })).latencies)).toBeLessThan(1300);
  });

  it("share the user's ceiling on calls at once", async () => {
    let [open, most] = [0, 0];
    const endpoint: Endpoint = async () => {
      most = Math.max(most, ++open);
      await delay(100);
      open--;
      return { status: 200, headers: {} };
    };
    await simulate(endpoint, 100, { models: 2, local: false, concurrency: 3 });
    expect(most).toBe(3);
  });

  describe.each(servers)("under one $kind limit for both that tells $tells", (server) => {
    it.each([
      { limit: 20, windowMs: 1000, latencyMs: 200 },
      { limit: 120, windowMs: 60_000, latencyMs: 1000 },
    ])("still use it nearly in full: $limit in $windowMs ms", async (limit) => {
      const options = { concurrency: 64, models: 2, local: false };
      const seen = await simulate(limitedEndpoint({ ...server, ...limit }), 1000, options);
      expect(seen.latencies).toHaveLength(1000);
      expect(seen.seconds / (limit.windowMs / limit.limit)).toBeLessThan(1.2);
      expect(seen.throttled).toBeLessThan(170);
    });
  });
});

describe.each(["req", "requests"])("a limit that is told as %s-minute, with no time of reset", (name) => {
  it.each(["bucket", "fixed", "sliding"] as const)("is kept to without a burst of refusals: %s", async (kind) => {
    const limited = limitedEndpoint({ kind, tells: "headers", limit: 120, windowMs: 60_000, latencyMs: 1000 });
    const endpoint: Endpoint = async (model) => {
      const { status, headers } = await limited(model);
      const told = ["limit", "remaining"].map((part) => [
        `x-ratelimit-${part}-${name}-minute`,
        headers[`x-ratelimit-${part}-requests`],
      ]);
      return { status, headers: Object.fromEntries(told) };
    };
    const seen = await simulate(endpoint, 600, { concurrency: 64 });
    expect(seen.throttled).toBeLessThan(10);
    expect(seen.seconds).toBeLessThan(330);
  });
});

describe("a wait", () => {
  it.each([
    { headers: { "retry-after": "34" } },
    { headers: {}, text: '[{"error": {"details": [{"retryDelay": "34.4s"}]}}]' },
  ])("is announced once, for as long as the server asks: %j", async (refusal) => {
    let calls = 0;
    const seen = await simulate(
      () => delay(5).then(() => (calls++ ? { status: 200, headers: {} } : { status: 429, ...refusal })),
      20,
    );
    expect(seen.waits).toEqual(["34 s: the server asked for a pause"]);
  });

  it("names the allowance that ran out, and then the pace", async () => {
    const limit = {
      kind: "fixed",
      tells: "headers",
      limit: 4000,
      tokens: 400,
      windowMs: 60_000,
      latencyMs: 100,
    } as const;
    const { waits } = await simulate(limitedEndpoint(limit), 14, { tokens: 400 });
    expect(waits[0]).toBe("38 s: the allowance of tokens is used up");
    expect(waits.at(-1)).toMatch(/^\d s: keeping to about \d+ calls a minute$/);
  });

  it("for a free slot is not put down to a rate limit", async () => {
    expect(
      (
        await simulate(
          slottedEndpoint(1, () => 5000),
          20,
        )
      ).waits,
    ).toEqual([]);
  });
});

describe("a throttle", () => {
  it("silences the model for as long as Retry-After says", async () => {
    const times: number[] = [];
    const endpoint: Endpoint = async () => {
      const refused = times.push(performance.now()) === 1;
      await delay(refused ? 1 : 10);
      return { status: refused ? 429 : 200, headers: refused ? { "retry-after": "90" } : {} };
    };
    await simulate(endpoint, 20);
    const [first = 0] = times;
    expect(times.filter((at) => at > first && at < first + 90_000)).toEqual([]);
    expect(times).toHaveLength(21);
  });

  it.each([{}, { "retry-after": "7200" }])("ends the run when nothing will get through: %j", async (headers) => {
    const seen = await simulate(() => delay(5).then(() => ({ status: 429, headers })), 20);
    expect(seen.errors).toEqual(Array(20).fill("rate_limit"));
    expect(seen.seconds).toBeLessThan(310);
  });

  it.each([1, 2, 3, 4, 5, 6])("does not slow the run to a crawl when it strikes at random (seed %i)", async (seed) => {
    const random = seeded(seed);
    const seen = await simulate(
      () => delay(20).then(() => ({ status: random() < 0.2 ? 429 : 200, headers: {} })),
      1000,
    );
    expect(seen.seconds).toBeLessThan(30);
  });
});

describe("concurrency", () => {
  const noisy = (seed: number, ms: number) => {
    const random = seeded(seed);
    return () => ms * (0.2 - 0.8 * Math.log(1 - random()));
  };

  it.each([600_000, 10_000])("climbs quickly on a server with room (time-out %i)", async (timeoutMs) => {
    const seen = await simulate(
      slottedEndpoint(1000, () => 200),
      1000,
      { timeoutMs },
    );
    expect(seen.seconds).toBeLessThan(2.7);
  });

  it.each([1, 2, 3, 4, 5])("climbs through noisy latencies (seed %i)", async (seed) => {
    const seen = await simulate(slottedEndpoint(1000, noisy(seed, 1000)), 1000);
    expect(seen.seconds).toBeLessThan(40);
  });

  it.each([1, 4])("fills %i slots and queues little behind them", async (slots) => {
    const seen = await simulate(
      slottedEndpoint(slots, () => 1000),
      400,
    );
    expect(mean(seen.latencies)).toBeLessThan(1300);
    expect(seen.seconds).toBeLessThan((400 / slots) * 1.15);
  });

  it.each([1, 2, 3, 4, 5])("queues little on one slot with noisy latencies (seed %i)", async (seed) => {
    const seen = await simulate(slottedEndpoint(1, noisy(seed, 1000)), 400);
    expect(mean(seen.latencies)).toBeLessThan(1700);
  });

  it.each([300, 700])("drives one slot of %i ms into no time-out of 1 s", async (ms) => {
    expect(
      (
        await simulate(
          slottedEndpoint(1, () => ms),
          100,
          { timeoutMs: 1000 },
        )
      ).timedOut,
    ).toBe(0);
  });
});
