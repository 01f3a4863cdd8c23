import { describe, expect, it } from "vitest";
import { findChoice } from "../../../src/core/answers/read-choice.js";
import { readNumber } from "../../../src/core/answers/read-number.js";

const labels = ["A", "B", "C", "D"];
const chosen = (reply: string, options = ["Oslo", "Madrid", "Rome", "Vienna"]) =>
  labels[findChoice(reply, { options, labels })?.option ?? -1];

function amount(reply: string, question = ""): number | string | undefined {
  const [read] = readNumber(reply, question);
  if (read?.unit === "percent") return `${read.value}%`;
  return read && read.value * { thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12, one: 1 }[read.unit ?? "one"];
}

/** For each language: replies that choose C, replies that choose nothing, and replies with the amount that they give. */
const REPLIES: Record<string, [chooseC: string[], chooseNone: string[], amounts: [string, (number | string)?][]]> = {
  Chinese: [
    [
      "答案是C",
      "答案：Ｃ",
      "正确答案为（C）。",
      "A项错误，B项错误，故选C。",
      "C选项正确。",
      "答案不是A，而是C。",
      "答案是C，因为A在挪威。",
      "我選擇C",
      "选C",
      "答案是 **C**。",
    ],
    ["答案不是C。", "答案是A或C。", "C选项不正确。", "维生素C很重要。", "不选C"],
    [
      ["3.5万", 35000],
      ["一共有18个苹果。", 18],
      ["答案是1亿2000万。", 12e7],
      ["人口约为3万5千人。", 35000],
      ["答案是十八。", 18],
      ["共有三万五千人。", 35000],
      ["答案是一百零五", 105],
      ["是1.2万亿元", 12e11],
      ["重5千克", 5],
      ["增长了百分之25。", "25%"],
      ["答案是3分之1", 1 / 3],
      ["小明有5个，又买了3个，所以他现在有8个。", 8],
      ["2020年的收入是500元。", 500],
      ["答案不是18。"],
      ["答案是18或19。"],
      ["是18个或者19个"],
      ["不是18，而是20。", 20],
    ],
  ],
  Japanese: [
    [
      "答えはCです。",
      "正解は「C」です。",
      "Cが正解です。",
      "正解はCの「ローマ」です。",
      "答えはAではなくCです。",
      "正解：Ｃ",
      "したがって、選択肢Cが正しいです。",
    ],
    ["答えはCではありません。", "答えはAかCです。", "Cは間違いです。"],
    [
      ["答えは１８個です。", 18],
      ["人口は1億2500万人です。", 125e6],
      ["１２，５００円です。", 12500],
      ["合計は3万円になります。", 30000],
      ["答えは18ではありません。"],
      ["18か19です。"],
      ["18個ではなく20個です。", 20],
    ],
  ],
  Korean: [
    ["정답은 C입니다.", "정답: C", "C가 정답입니다.", "정답은 A가 아니라 C입니다.", "답은 C번입니다."],
    ["정답은 C가 아닙니다.", "정답은 A 또는 C입니다."],
    [
      ["정답은 18입니다.", 18],
      ["가격은 3만 5천 원입니다.", 35000],
      ["총 1억 2천만 명입니다.", 12e7],
      ["정답은 18이 아닙니다."],
      ["18개 또는 19개입니다."],
    ],
  ],
  Spanish: [
    [
      "La respuesta correcta es la B. Espera, la respuesta es la C.",
      "La respuesta correcta es la C",
      "La opción C es la correcta.",
      "No es la A, sino la C.",
      "Respuesta: C porque la A está en Noruega.",
      "Es la C.",
    ],
    [
      "La respuesta no es la C.",
      "La respuesta es A o C.",
      "La opción C es incorrecta.",
      "La respuesta es la A o la C.",
    ],
    [
      ["El total es de 12.500 euros.", 12500],
      ["Son 2,5 millones de personas.", 25e5],
      ["Hay 2 mil millones.", 2e9],
      ["Es 1 billón.", 1e12],
      ["La respuesta es 4,375.", 4.375],
      ["El total es $12,500.", 12500],
      ["Cada uno pesa 2.5 kg, así que el total es 1,250 kg.", 1250],
      ["La respuesta es tres.", 3],
      ["La respuesta no es 18."],
      ["Son 18 o 19."],
      ["Está entre 10 y 20."],
    ],
  ],
  Portuguese: [
    ["A resposta correta é a C.", "A alternativa correta é a letra C.", "Resposta: C", "A opção C está correta."],
    ["A resposta não é C.", "A resposta é A ou C."],
    [
      ["O total é R$ 12.500.", 12500],
      ["São 2,5 bilhões de reais.", 25e8],
      ["São 15 mil pessoas.", 15000],
      ["A resposta não é 18."],
      ["São 18 ou 19."],
    ],
  ],
  French: [
    [
      "La bonne réponse est C.",
      "Réponse : C",
      "C'est la réponse C.",
      "La réponse n'est pas A mais C.",
      "L'option C est correcte.",
      "La réponse est donc la C.",
    ],
    ["La réponse n'est pas C.", "La réponse est A ou C.", "C'est difficile à dire."],
    [
      ["Le total est de 12\u202f500 €.", 12500],
      ["Il y a 2,5 milliards de personnes.", 25e8],
      ["La réponse est 1,250.", 1.25],
      ["Le prix est de 1 234,567 euros.", 1234.567],
      ["Ce n'est pas 18."],
      ["C'est 18 ou 19."],
    ],
  ],
  German: [
    [
      "Antwort: C",
      "Die richtige Antwort lautet C.",
      "Richtig ist C.",
      "Ich wähle C.",
      "C ist richtig.",
      "Nicht A, sondern C.",
      "Antwort C ist korrekt.",
    ],
    ["Die Antwort ist nicht C.", "Die Antwort ist A oder C.", "C ist falsch."],
    [
      ["2,5 Millionen", 25e5],
      ["Es sind **2,5** Millionen.", 25e5],
      ["Der Preis beträgt 12.500 €.", 12500],
      ["12.500 €", 12500],
      ["Das sind 3 Billionen Euro.", 3e12],
      ["Es ist 1 Billion Euro.", 1e12],
      ["Der Umsatz betrug 1,2 Mrd. Euro.", 12e8],
      ["Das Ergebnis ist 4,375.", 4.375],
      ["Es sind 25 Prozent.", "25%"],
      ["Die Antwort ist nicht 18."],
      ["Es sind 18 oder 19."],
      ["Es sind 10 bis 20."],
      ["Nicht 18, sondern 20.", 20],
    ],
  ],
  Italian: [
    ["La risposta corretta è la C.", "Risposta: C", "L'opzione C è corretta."],
    ["La risposta non è C.", "La risposta è A o C."],
    [
      ["Il totale è 12.500 euro.", 12500],
      ["Sono 2,5 miliardi.", 25e8],
      ["Sono 15mila persone.", 15000],
      ["Non è 18."],
      ["Sono 18 oppure 19."],
    ],
  ],
  Dutch: [
    ["Het juiste antwoord is C.", "Antwoord: C", "Optie C is juist."],
    ["Het antwoord is niet C.", "Het antwoord is A of C."],
    [
      ["Het totaal is 12.500 euro.", 12500],
      ["Er zijn 2,5 miljoen inwoners.", 25e5],
      ["Het antwoord is niet 18."],
      ["Het is 18 of 19."],
    ],
  ],
  Russian: [
    ["Ответ: C", "Правильный ответ — C.", "Ответ: С", "Верный вариант: C", "Не A, а C."],
    ["Ответ не C.", "Ответ: A или C.", "Вариант C неверный."],
    [
      ["Ответ: 12 500 рублей.", 12500],
      ["Это 2,5 млн человек.", 25e5],
      ["Всего 15 тыс. рублей.", 15000],
      ["Ответ: 4,375", 4.375],
      ["Это не 18."],
      ["Ответ: 18 или 19."],
    ],
  ],
  Turkish: [
    ["Doğru cevap C'dir.", "Cevap: C", "Doğru cevap C şıkkıdır.", "Cevap A değil, C."],
    ["Cevap C değil.", "Cevap A veya C."],
    [
      ["Toplam 12.500 TL.", 12500],
      ["Nüfusu 2,5 milyon.", 25e5],
      ["Cevap 15 bin.", 15000],
      ["Cevap %25.", "25%"],
      ["Cevap 18 değildir."],
      ["Cevap 18 ya da 19."],
    ],
  ],
  Polish: [
    ["Poprawna odpowiedź to C.", "Odpowiedź: C", "Prawidłową odpowiedzią jest C."],
    ["Odpowiedź to nie C.", "Odpowiedź to A lub C."],
    [["Wynik to 12 500 zł.", 12500], ["Wynosi 2,5 mln.", 25e5], ["To nie jest 18."], ["Odpowiedź to 18 albo 19."]],
  ],
  Arabic: [
    ["الإجابة الصحيحة هي C", "الجواب: C", "الإجابة هي (ج)"],
    ["الإجابة ليست C", "الإجابة هي A أو C"],
    [
      ["الإجابة هي ١٨", 18],
      ["۱۲۳", 123],
      ["الناتج ٣٫٥", 3.5],
      ["١٢٬٥٠٠", 12500],
      ["حوالي 2.5 مليون", 25e5],
      ["الإجابة ليست 18"],
      ["الإجابة هي 18 أو 19"],
    ],
  ],
  Hindi: [
    ["सही उत्तर C है।", "उत्तर: C", "विकल्प C सही है।"],
    ["उत्तर C नहीं है।", "उत्तर A या C है।"],
    [["उत्तर १८ है।", 18], ["कुल 2.5 लाख रुपये हैं।", 25e4], ["3 करोड़", 3e7], ["उत्तर 18 नहीं है।"], ["उत्तर 18 या 19 है।"]],
  ],
  Indonesian: [
    ["Jawaban yang benar adalah C.", "Jawabannya C.", "Jawabannya bukan A, melainkan C."],
    ["Jawabannya bukan C.", "Jawabannya A atau C."],
    [
      ["Harganya Rp12.500.", 12500],
      ["Jumlahnya 2,5 juta orang.", 25e5],
      ["Jawabannya bukan 18."],
      ["Jawabannya 18 atau 19."],
    ],
  ],
  Vietnamese: [
    ["Đáp án đúng là C.", "Đáp án: C", "Chọn C."],
    ["Đáp án không phải là C.", "Đáp án là A hoặc C."],
    [
      ["Giá là 12.500 đồng.", 12500],
      ["Có 2,5 triệu người.", 25e5],
      ["Kết quả là 3 tỷ.", 3e9],
      ["Đáp án không phải là 18."],
      ["Đáp án là 18 hoặc 19."],
    ],
  ],
};

describe.each(Object.entries(REPLIES))("%s", (_language, [chooseC, chooseNone, amounts]) => {
  it.each(chooseC)("%j chooses C", (reply) => expect(chosen(reply)).toBe("C"));
  it.each(chooseNone)("%j chooses nothing", (reply) => expect(chosen(reply)).toBeUndefined());
  it.each(amounts.map(([reply, value]) => ({ reply, value })))("$reply gives $value", ({ reply, value }) => {
    expect(amount(reply)).toBe(value);
  });
});

it("reads full-width letters and digits alone", () => {
  expect([chosen("Ｃ"), chosen("（Ｂ）"), chosen("The answer is Ｄ"), amount("４２．５")]).toEqual([
    "C",
    "B",
    "D",
    42.5,
  ]);
});

it("finds an option by its text in a script without spaces", () => {
  expect(chosen("意大利的首都是罗马。", ["奥斯陆", "马德里", "罗马", "维也纳"])).toBe("C");
  expect(chosen("答案不是罗马。", ["奥斯陆", "马德里", "罗马", "维也纳"])).toBeUndefined();
  expect(chosen("정답은 로마입니다.", ["오슬로", "마드리드", "로마", "빈"])).toBe("C");
});

it("reads a bare number in the language of the question", () => {
  expect(amount("12.500", "Wie viele Einwohner hat die Stadt?")).toBe(12500);
  expect(amount("1,5 Mio. €", "What was the revenue?")).toBe(15e5);
  expect(amount("Son 18 o 19.", "How many are there?")).toBeUndefined();
  expect(amount("12.500", "How long is the rod?")).toBe(12.5);
  expect(amount("The answer is 12,500.", "Wie viele Einwohner hat die Stadt?")).toBe(12500);
});

it.each([
  "Los Angeles: 1,250",
  "Costa Rica: 1,250",
  "El Paso: 1,250",
  "Juan de la Cruz has 1,250.",
  "The city of Москва has 1,250 of them.",
  "1,250 per car",
])("does not take %j for another language", (reply) => expect(amount(reply)).toBe(1250));
