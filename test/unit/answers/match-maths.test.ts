import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isMathsKey, matchMaths } from "../../../src/core/answers/match-maths.js";

const passes = async (key: string, reply: string, question = "") => (await matchMaths(key, reply, question)).pass;
const { raw } = String;

/** A key, answers of the same value, and answers of another. */
const VALUES: [key: string, same: string[], other: string[]][] = [
  [
    raw`\frac{\sqrt{2}}{2}`,
    [
      raw`1/\sqrt{2}`,
      raw`\dfrac{\sqrt2}2`,
      "sqrt(2)/2",
      "√2/2",
      "2^{-1/2}",
      raw`\sin 45^\circ`,
      raw`\frac{1}{\sqrt 2} \approx 0.707`,
    ],
    ["0.707", "0.7071067811865476", raw`\sqrt{2}`, raw`-\frac{\sqrt2}{2}`, raw`\pm\frac{\sqrt2}{2}`],
  ],
  [
    raw`\frac{1}{2}\pi`,
    [raw`\frac\pi2`, "pi/2", "π/2", raw`0.5\pi`, "90°"],
    ["1.5708", raw`\frac{1}{2\pi}`, "1/2", "90"],
  ],
  [raw`3\sqrt{13}`, [raw`\sqrt{117}`, "3*sqrt(13)", raw`3\sqrt{13} \text{ units}`], ["3", "13", raw`\sqrt[3]{13}`]],
  [raw`\sqrt[3]{-8}x`, ["-2x"], ["2x"]],
  ["6 - 5i", ["-5i + 6", raw`\frac{12-10i}{2}`, "6 + 5i^3"], ["6 + 5i", "6"]],
  [
    "(3, -1)",
    [
      "(3,-1)",
      raw`\left( \frac{6}{2}, -1 \right)`,
      "(x, y) = (3, -1)",
      "y = -1, x = 3",
      raw`\begin{pmatrix} 3 \\ -1 \end{pmatrix}`,
    ],
    ["(-1, 3)", "(3, 1)", "(3, -1, 0)", "3", "[3, -1)"],
  ],
  [
    raw`[2, \infty)`,
    [raw`x \ge 2`, raw`x \in [2, +\infty)`, "[2, ∞)", "2 <= x"],
    [raw`(2, \infty)`, "x > 2", raw`x \le 2`],
  ],
  [
    raw`(-\infty, 1) \cup (2, 3]`,
    [raw`(2,3] \cup (-\infty,1)`, raw`x < 1 \text{ or } 2 < x \le 3`],
    [raw`(-\infty, 1)`, raw`(-\infty, 1) \cup (2, 3)`],
  ],
  [raw`\{1, 2, 3\}`, [raw`\{3, 1, 2\}`, "2, 3, 1"], [raw`\{1, 2\}`, "(1, 2, 3)", "1, 2, 3, 4"]],
  ["-2, 1", ["1, -2", raw`x = 1 \text{ or } x = -2`, "x_1 = -2, x_2 = 1"], ["1", "2, -1", "1, 1"]],
  [raw`1 \pm \sqrt{19}`, [raw`1 - \sqrt{19}, 1 + \sqrt{19}`, raw`\frac{2 \pm \sqrt{76}}{2}`], [raw`1 + \sqrt{19}`]],
  [
    raw`\begin{pmatrix} 1 & 2 \\ 3 & 1/2 \end{pmatrix}`,
    [raw`\begin{bmatrix} 1 & 2 \\ 3 & \frac12 \end{bmatrix}`, "[[1, 2], [3, 0.5]]"],
    [raw`\begin{pmatrix} 1 & 3 \\ 2 & 1/2 \end{pmatrix}`],
  ],
  [
    "x^2+2x+1",
    ["(x+1)^2", "1 + 2x + x²", "x**2 + 2*x + 1", "f(x) = (x + 1)(x + 1)"],
    ["(x-1)^2", "(y+1)^2", "x^2+2x", "x^2+2x+1 = 0"],
  ],
  ["2ab + b^2", ["b(2a + b)"], ["2ab + a^2"]],
  [raw`\sqrt{x^2}`, ["|x|"], ["x"]],
  [raw`\sin 2x`, [raw`2\sin x \cos x`], [raw`2\sin x`]],
  ["x = 3", ["3", "x=3", raw`x = \frac{6}{2}`], ["y = 3", "2x = 3", "x = -3", "x > 3"]],
  ["y = 2x + 3", ["2x + 3", "2x - y + 3 = 0", "y = 3 + 2x"], ["y = 2x - 3", "x = 2y + 3", "y < 2x + 3"]],
  ["5x - 7y + 4 = 0", ["7y - 5x = 4"], ["0", "5x - 7y = 4"]],
  [
    raw`\theta = 22.5^\circ`,
    ["22.5", raw`\frac{\pi}{8}`, "22.5°", raw`22.5 \text{ degrees}`, raw`22\frac12^\circ`],
    ["22", "45"],
  ],
  [
    raw`5\sqrt{2} \text{ cm}`,
    [raw`5\sqrt2`, raw`\sqrt{50}\text{ centimeters}`],
    [raw`5\sqrt2 \text{ km}`, raw`5\sqrt2 \text{ million}`],
  ],
  [raw`864 \mbox{ inches}^2`, ["864", raw`864 \text{ square inches}`], ["864^2", raw`864 \text{ feet}`]],
  ["1011_2", ["1011_{2}", "1011", "1011₂"], ["1011_3", "11", "1010_2"]],
  ["2^{100}", ["4^{50}", "1267650600228229401496703205376"], ["2^{100} + 1", raw`1.2676506 \times 10^{30}`]],
  [raw`\binom{5}{2} \cdot 3!`, ["60"], ["30"]],
  [raw`\frac{1}{6}x`, [raw`0.1\overline{6}x`], ["0.1667x"]],
  [raw`\emptyset`, [raw`\varnothing`], [raw`\{0\}`]],
  ["9^{9^{9^9}}", ["9^{9^{9^9}}"], ["8^{9^{9^9}}", raw`\infty`]],
];

describe.each(VALUES)("the key %s", (key, same, other) => {
  const replies = (answer: string) => [`Thus \\boxed{${answer}}.`, `We have 7 + 1 = 8, so the answer is $${answer}$.`];
  it("is mathematics", () => expect(isMathsKey(key)).toBe(true));
  it.each([key, ...same].flatMap(replies))("passes %s", async (reply) => expect(await passes(key, reply)).toBe(true));
  it.each(other.flatMap(replies))("fails %s", async (reply) => expect(await passes(key, reply)).toBe(false));
});

describe("the final answer of a chat reply", () => {
  const key = raw`\frac{\sqrt{2}}{2}`;
  it.each([
    "sqrt(2)/2",
    "√2/2",
    "**√2/2**",
    "It's 1/sqrt(2).",
    "The value is √2/2, or about 0.707.",
    "The value is √2/2 (approximately 0.7071).",
    "The value is √2/2 (≈ 0.707).",
    "sin(45°) = √2/2 ≈ 0.707",
    "It is the square root of 2 over 2.",
    raw`The legs are \(1\), and the hypotenuse is \(\sqrt{2}\). Therefore, the sine is \(\frac{1}{\sqrt{2}}\).`,
    "The sine is:\n\n$$\n\\frac{\\sqrt{2}}{2}\n$$\n\nI hope that helps!",
    "\\[\n\\begin{aligned} y &= \\sin 45^\\circ \\\\ &= \\frac{\\sqrt2}{2} \\end{aligned}\n\\]",
    "√2/2\n\nThe hypotenuse is √2 and each leg is 1.",
    "The sine is √2/2 because the hypotenuse is √2.",
    "So x = √2/2. Check: 2x^2 = 1.",
    "The answer is √2/2, not √3/2.",
    "The answer is 1/2. Wait, that is sin 30°. It is √2/2.",
    "The answer is $1/\\sqrt2$ or $\\sqrt2/2$.",
    "<think>\\boxed{1/2}</think>The sine is √2/2.",
    "First \\boxed{\\sqrt2}. Halving it gives \\boxed{\\frac{\\sqrt2}{2}}.",
    "所以答案是√2/2。",
    "Die Antwort ist $\\frac{\\sqrt{2}}{2}$, weil die Seite 1 ist.",
  ])("is found in %j", async (reply) => expect(await passes(key, reply)).toBe(true));

  it.each([
    "",
    "The answer is not √2/2.",
    "√2/2 is wrong.",
    "It is √2/2 or √3/2.",
    "It is √2/2, or maybe 1/2.",
    "\\boxed{\\frac{\\sqrt2}{2}} or \\boxed{\\frac12}",
    "The cosine is √2/2, so the tangent is 1.",
    "We get √2/2 for the leg. The answer is √2.",
    "The answer is √2/2 + 1.",
    "The answer is less than √2/2.",
    "The answer is twice √2/2.",
    "Is it √2/2?",
    "La respuesta no es √2/2.",
    "<think>It is √2/2",
  ])("is not the key in %j", async (reply) => expect(await passes(key, reply)).toBe(false));

  it.each([
    ["-2, 1", "The roots are x = 1 and x = -2."],
    ["-2, 1", "Factor: (x + 2)(x - 1) = 0\n\nThe solutions are:\n- x = -2\n- x = 1"],
    ["-2, 1", "The roots are $\\boxed{1}$ and $\\boxed{-2}$."],
    ["(3, -1)", "The vertex is at (3, -1)."],
    ["(3, -1)", "So x = 3 and y = -1."],
    ["x^2+2x+1", "Expanding gives x^2 + 2x + 1."],
    ["2x", "The derivative of x^2 is 2x."],
    ["3x^2 + 2", "f'(x) = 3x^2 + 2"],
    ["x = 3", "Subtract 1: 2x = 6. Divide by 2 to get 3."],
    ["6 - 5i", "The product is 6 - 5i."],
    ["25\\pi", "With r = 5, the area is 25π square units."],
    ["25\\pi", "The area is 25π cm², which is about 78.54 cm²."],
    ["(2, 5]", "The solution is 2 < x ≤ 5."],
    ["\\frac{\\pi}{4}", "$\\int_0^1 \\frac{dx}{1+x^2} = \\frac{\\pi}{4}$"],
  ])("gives %s in %j", async (wanted, reply) => expect(await passes(wanted, reply)).toBe(true));

  it("is reported as it was written", async () => {
    expect(await matchMaths(key, "So it is $\\sqrt{3}$.", "")).toMatchObject({ pass: false, read: "\\sqrt{3}" });
    expect(await matchMaths(key, "No idea.", "")).toEqual({ pass: false });
  });

  it("is not what the question asked to have worked out", async () => {
    const question = "Expand $(x+1)^2$.";
    expect(await passes("x^2+2x+1", question, question)).toBe(false);
    expect(await passes("x^2+2x+1", "The answer is (x + 1)^2", question)).toBe(false);
    expect(await passes("x^2+2x+1", "(x+1)^2 = x^2 + 2x + 1", question)).toBe(true);
    expect(await passes("\\sqrt{3}", "The larger is √3.", "Which is larger, $\\sqrt{2}$ or $\\sqrt{3}$?")).toBe(true);
  });
});

it.each([
  "2x",
  "x-1",
  "2k+1",
  "a + b",
  "3i",
  "pi/2",
  "sqrt(2)",
  "2√3",
  "5!",
  "1,-2",
  "3, 5, 7",
  "[0, 1)",
  "(a, b)",
  "x > 3",
  "2+3i",
  "1/x",
  "$x$",
  "\\frac{a}{b}",
])("%s is a mathematical key", (key) => expect(isMathsKey(key)).toBe(true));

it.each([
  ...[
    "42",
    "-3.5",
    "1,000",
    "3/4",
    "\\frac{1}{2}",
    "25\\%",
    "48^\\circ",
    "Paris",
    "pi",
    "e-mail",
    "x-ray",
    "and/or",
    "km/h",
    "C++",
    "\\text{Evelyn}",
  ],
  ...[
    "2024-01-15",
    "1/2/2020",
    "May 5, 2020",
    "12:30",
    "1990-1995",
    "555-1234",
    "+1 (555) 123-4567",
    "(555) 123-4567",
    "+44 20 7946 0958",
  ],
  ...[
    "1.2.3",
    "v2.0",
    "3.x",
    "A-12",
    "B2B",
    "H2O",
    "4K",
    "card_arrival",
    "ab12-x9",
    "550e8400-e29b-41d4",
    "a@b.co",
    "id=5",
    "14 days",
    "C:\\temp\\in",
  ],
  ...["The area is \\pi times the radius squared", "Room (12, east)", "2 + 2 is four", "192.168.0.1", "Ctrl+c"],
])("%s is not a mathematical key", (key) => expect(isMathsKey(key)).toBe(false));

describe("any reply", () => {
  it.each([
    "9^{9^{9^9}}",
    "1000000!",
    "(((9!)!)!)!",
    "\\binom{10^{99}}{10^{50}}",
    "10^{-999999}",
    "1.0e999",
    "(".repeat(590),
    "999!".repeat(140),
    "\\sqrt[10^{9}]{2}",
  ])("fails at once on %s", async (answer) => expect(await passes("\\sqrt{2}", `\\boxed{${answer}}`)).toBe(false));

  // Quadratic work on a megabyte takes minutes, so the test's own timeout catches it.
  it.each(["1", "1, ", "$", "(", "{", "x+", "\\(", "\\boxed{", "\\begin{a}", "*", " ", "1\n"])(
    "is read after a megabyte of %j",
    async (piece) => {
      expect(await passes("\\sqrt{2}", `${piece.repeat(2 ** 20 / piece.length)}\n\nAnswer: √2`)).toBe(true);
    },
  );

  it("is read without throwing, against any key", async () => {
    const pieces = [
      ..."12x.,^_!|(){}[]$=<+-/ \n±°√",
      "\\frac",
      "\\sqrt",
      "\\boxed{",
      "\\text{",
      "\\overline",
      "\\binom",
      "\\log",
      "e9",
      "constructor",
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 14, size: "max" });
    await fc.assert(
      fc.asyncProperty(text, text, async (key, reply) => {
        expect([isMathsKey(key), await passes(key, `\\boxed{${reply}}`), await passes(key, reply)]).toHaveLength(3);
      }),
      { seed: 7, numRuns: 500 },
    );
  });

  it("passes a product for its expansion, and for no other", async () => {
    const small = fc.integer({ min: -30, max: 30 });
    await fc.assert(
      fc.asyncProperty(small, small, async (a, b) => {
        const key = (constant: number) => `x^2 + (${a + b})x + (${constant})`;
        const reply = `It is (x + ${a})(x + ${b}).`;
        expect([await passes(key(a * b), reply), await passes(key(a * b + 1), reply)]).toEqual([true, false]);
      }),
      { seed: 7, numRuns: 50 },
    );
  });
});
