import { describe, expect, it } from "vitest";
import { grade } from "./grade.js";

type Row = [key: unknown, question: string, passes: string[], fails: string[]];

function table(name: string, rows: Row[]) {
  describe(name, () => {
    for (const [key, question, passes, fails] of rows) {
      const title = `${JSON.stringify(key)}${question && `, asked ${JSON.stringify(question)},`}`.replace(/[%$]/g, "");
      for (const [replies, passed] of [
        [passes, true],
        [fails, false],
      ] as const) {
        it.each(replies)(`${title} ${passed ? "passes" : "fails"} %j`, async (reply) => {
          const verdict = await grade(key, reply, question);
          expect(verdict.passed, verdict.reason).toBe(passed);
        });
      }
    }
  });
}

// biome-ignore format: one row for each key
table("a name", [
  ["Lisbon", "What is the capital of Portugal?",
    ["**Lisbon**", "lisbon", "The capital is Lisbon.", "Lisbon, Portugal", "It's Lisbon, not Porto.", "Not Porto, but Lisbon.", "Sure! Lisbon is the capital.", "Answer:\nLisbon", '{"answer": "Lisbon"}', "I'm not sure, but I think it is Lisbon.", "Porto. Wait, no, it is Lisbon.", "Lisbon (Lisboa)", "Lisbon is the capital and largest city.", "There is no doubt that it is Lisbon.", "A capital é Lisbon", "Lisbon, of course.", "Not only is Lisbon the capital, it is the largest city.", "Portugal has had several capitals. Today it is Lisbon."],
    ["", "Porto", "It is not Lisbon.", "It isn’t Lisbon; it is Porto.", "Lisbon is not the capital.", "I don't think it's Lisbon.", "Porto, not Lisbon.", "Porto rather than Lisbon", "Neither Porto nor Lisbon.", "It is not Lisbon. Lisbon is a port.", "Many people think it is Lisbon, but it is Porto.", "Lisbon. Wait, no, it is Porto.", "Lisbon is lovely.\nAnswer: Porto", "The capital is Porto. Lisbon is a port.", "I cannot say whether it is Lisbon.", "Is it Lisbon?", "Lisbon is wrong.", "Lisbonne", "<think>Lisbon?</think>Porto", "Es ist nicht Lisbon.", "Lisbon? No. Porto.", "The capital is Porto, although Lisbon is larger.", "Definitely not **Lisbon**."]],
  ["Oslo", "",
    ["Oslo.", "I believe it's Oslo", "Oslo or Bergen? The answer is Oslo."],
    ["Oslo or Bergen", "Bergen or Oslo", "Either Oslo or Bergen.", "Oslo/Bergen", "Oslo, or maybe Bergen", "Oslo (or Bergen)", "Oslo, Bergen or Tromsø", "Oslo, Bergen, Tromsø", "Oslo and Bergen", "It could be Oslo, but it might be Bergen.", "Maybe Oslo, maybe Bergen.", "- Oslo\n- Bergen\n- Tromsø", "Oslo. Or Bergen.", "It might be Oslo or it might be Bergen."]],
  ["Zoë Saldaña", "", ["Zoe Saldana", "It was ZOE SALDANA."], ["Zoe Kravitz"]],
  ["Wilhelm Conrad Röntgen", "Who found X-rays?", ["Wilhelm Röntgen", "It was Röntgen.", "Wilhelm C. Rontgen did."], ["Wilhelm Wundt", "Wilhelm", "Anna Röntgen", "Wilhelm Otto Röntgen"]],
  ["Michael Jordan", "Who scored?", ["Michael J. Jordan", "Jordan, Michael"], ["Michael Jackson and Eddie Jordan", "Eddie Jordan"]],
  ["Sir Ernest Rutherford", "", ["Ernest Rutherford"], ["Ernest Walton"]],
  ["Martin Luther King Jr.", "Who spoke?", ["Martin Luther King"], ["Martin Luther King Sr.", "Martin Luther"]],
  ["Henry VIII", "Who was king?", ["Henry the Eighth", "King Henry VIII"], ["Henry VII", "Henry"]],
  ["Pacific Ocean", "Which ocean is largest?", ["The Pacific."], ["The Atlantic Ocean", "An ocean."]],
  ["North Korea", "", [], ["South Korea", "Korea", "South Korea, north of Japan"]],
  ["Virginia", "", [], ["West Virginia", "It is West Virginia."]],
  ["Guinea", "Which country is it?", ["It is Guinea."], ["Equatorial Guinea", "It is Guinea-Bissau."]],
  ["Mexico City", "", [], ["Mexico"]],
  ["Austria", "", [], ["Australia"]],
  ["Niger", "", [], ["Nigeria"]],
  ["Paris, Texas", "", ["It is in Paris.", "Paris in Texas"], ["Paris, France", "Texas"]],
  ["United Kingdom", "", ["In the UK.", "the united kingdom"], ["United States", "United"]],
  ["US", "", ["the U.S.", "It is the US."], ["Tell us more."]],
  ["The Who", "", ["It was The Who."], ["I do not remember who it was."]],
  ["Chile and Argentina", "", ["Argentina & Chile"], ["Chile", "Chile and Peru", "Chile or Argentina", "Chile, Peru and Argentina", "Chile, but not Argentina"]],
  ["The Lord of the Rings: The Return of the King", "", ['It is "The Lord of the Rings: The Return of the King".'], ["The Lord of the Rings: The Two Towers"]],
  ["John Lennon and Paul McCartney", "", ["McCartney and Lennon"], ["John and Paul", "Julian Lennon and Paul McCartney"]],
  ["France, Germany, Belgium", "Which three countries border it?", ["Belgium, France and Germany"], ["France and Germany"]],
  ["haemoglobin", "", ["Hemoglobin"], ["myoglobin"]],
  ["George Washington", "Who was first?", ["George Washington's term came first."], ["George Washington Carver"]],
  ["Sydney", "What is the capital of Australia?", [], ["The capital of Australia is Canberra. The largest city is Sydney.", "Canberra is the capital, though Sydney is the largest city.", "It used to be Sydney."]],
  ["Yorktown campaign", "What decided the war?", ["The war was decided at Yorktown."], ["The war was decided at Saratoga."]],
  ["Paris", "The tower is in Paris. Where is the tower?", ["The tower is in Paris."], ["You asked: The tower is in Paris. Where is the tower?"]],
  ["Pluto", "Which of them is not a planet?", ["Pluto is not a planet."], ["Mars"]],
  [["Mumbai", "Bombay"], "", ["Bombay", "Mumbai or Bombay"], ["Mumbai or Delhi"]],
]);

// biome-ignore format: one row for each key
table("a term", [
  ["bee keeper", "", ["He was a beekeeper.", "Bee-keepers"], ["A zoo keeper"]],
  ["carbon dioxide", "", ["Plants take in carbon dioxide."], ["carbon monoxide", "carbon", "sulfur dioxide"]],
  ["red blood cells", "", ["Red blood cell"], ["white blood cells", "blood cells"]],
  ["dog bites man", "", [], ["man bites dog"]],
  ["second season", "", ["In season 2."], ["In season 3."]],
  ["gold (Au)", "", ["Gold"], ["Silver"]],
  ["sodium chloride", "", [], ["It is a chloride.", "It is potassium chloride."]],
  ["gluten", "", [], ["It is gluten-free.", "It does not contain gluten."]],
  ["colour", "", ["color"], []],
  ["white", "What colour was the white horse?", ["The white horse was white.", "White"], ["The white horse was black.", "What colour was the white horse?"]],
  ["👍", "", ["👍"], ["👎"]],
]);

// biome-ignore format: one row for each key
table("a label", [
  ["positive", "",
    ["Positive", "Sentiment: positive", "The review is positive.", "positive sentiment", "Positive, definitely.", "positive 😊"],
    ["not positive", "non-positive", "It isn't really positive.", "very positive", "positive or negative", "positive, negative, neutral", "positive\nnegative\nneutral", "positive/negative", "It is far from positive.", "I wouldn't call it positive.", "positive and negative"]],
  ["very positive", "", ["Very Positive"], ["positive", "very negative"]],
  ["safe", "", ["It is safe."], ["unsafe", "It is not safe.", "safety", "It is not considered safe."]],
  ["spam", "", ["This is spam."], ["not spam", "not_spam", "no spam", "This is not a spam message."]],
  ["not spam", "", ["This is not spam.", "not_spam", "It isn't spam."], ["spam"]],
  ["card_arrival", "",
    ["Card arrival", "`card_arrival`", "card-arrival", "The intent is card arrival.", "This is a card arrival question.", "card_arrival, not card_linking", '{"intent_name": "card_arrival"}'],
    ["card_arrival_estimate", "Card arrival estimate", "The intent is card arrival estimate.", "late_card_arrival", "card", "card_arrival, card_linking", "card_arrival or card_linking"]],
  ["positive", "Is this review positive or negative? I loved it.",
    ["Positive. Nothing in it is negative.", "It is positive rather than negative.", "Although it has negative words, it is positive.", "The review is very positive.", "Negative: no\nPositive: yes", "The options are positive or negative. This one is positive."],
    ["Is this review positive or negative? I loved it.", "Negative. It has few positive words.", "It has positive and negative parts.", "There are positive words in it, but overall it is negative.", "Positive: no\nNegative: yes", "I can't tell if it is positive."]],
  ["Oslo", "Is the capital Oslo or Bergen?",
    ["Oslo", "The capital is Oslo.", "Bergen is on the coast. Oslo is the capital.", "Oslo is the capital, while Bergen is a port.", "Oslo is the capital. Bergen is the second city."],
    ["Is the capital Oslo or Bergen?", "Oslo is on a fjord. Bergen is the capital.", "Both Oslo and Bergen are in Norway.", "Oslo is a city. Bergen is a city.", "Bergen. Oslo is larger.", "Oslo is lovely, but I cannot say."]],
  ["Mercury", "Which planet is nearer the Sun, Mercury or Venus?", ["Mercury is nearest the Sun, followed by Venus."], ["Venus is nearest the Sun, followed by Mercury."]],
  ["Oslo", "Which is larger, Oslo or Bergen?", ["Oslo is larger than Bergen."], ["Bergen is larger than Oslo.", "Oslo is smaller than Bergen."]],
]);

describe("labels in a system prompt", () => {
  it.each([
    "Classify the ticket as one of: billing, billing dispute, shipping, other.",
    "Use these categories:\n- billing: charges\n- billing dispute: chargebacks\n- shipping: parcels",
  ])("are alternatives that the reply must choose between: %j", async (system) => {
    const passes = async (reply: string) => (await grade("billing", reply, { system, input: "Help" })).passed;
    expect(await passes("This is billing, as it is about a charge.")).toBe(true);
    expect(await passes("I considered shipping. Category: billing")).toBe(true);
    expect(await passes("This is a billing dispute.")).toBe(false);
    expect(await passes("It mentions billing. Category: shipping")).toBe(false);
    expect(await passes("It touches on billing as well as shipping.")).toBe(false);
  });
});

// biome-ignore format: one row for each key
table("other scripts", [
  ["北京", "", ["中国的首都是北京。", "北京市"], ["不是北京", "北京或上海", "南京"]],
  ["京都", "", ["答えは京都です。"], ["東京都です。", "京都ではありません。"]],
  ["安全", "", ["这是安全的"], ["不安全"]],
  ["서울", "", ["수도는 서울입니다."], ["서울이 아닙니다."]],
  ["กรุงเทพ", "", ["เมืองหลวงคือกรุงเทพ"], ["เชียงใหม่"]],
  ["Москва", "", ["Это МОСКВА."], ["Это не Москва.", "Москва или Казань"]],
  ["Tokyo", "", ["首都はTokyoです", "Ｔｏｋｙｏ"], []],
]);

// biome-ignore format: one row for each key
table("a number, an amount or a date", [
  [42, "", ["42", "6 × 7 = 42", "The answer is forty-two.", "42.0"], ["420", "4.2", "-42", "41 or 42", "It is not 42.", "42 + 1 = 43"]],
  ["7", "", [], ["7\\sqrt{3}", "7\\pi"]],
  ["9", "How many seasons are there?", ["There are nine seasons, with 172 episodes."], ["There are 9 or 10 seasons.", "There are 8 seasons, with 9 episodes each."]],
  ["$14", "", ["It costs $14.00.", "14 dollars"], ["It costs €14."]],
  [1972, "When did it open?", ["It opened in 1972.", "It opened on 5 May 1972 with 300 rooms."], ["It opened in 1973.", "In 1972 or 1973.", "It did not open in 1972.", "Between 1970 and 1972.", "It opened in 1975, although work began in 1972.", "It opened after 1972.", "It opened in 1971 and closed in 1972."]],
  [1972, "", ["It opened in 1972 and has 300 rooms."], ["1972 + 1 = 1973"]],
  [2000, "How much does she earn in a year?", ["She earns 2000."], ["She had 2000 at first, so she earns 3000."]],
  ["5 May 1972", "", ["May 5, 1972", "It opened on the 5th of May, 1972.", "1972-05-05"], ["May 15, 1972", "5 May 1973", "5 June 1972", "1972", "May 5 or May 6, 1972"]],
  ["5 May 1972", "When did it open?", ["It opened in 1972."], ["It opened in June 1972.", "It opened in 1972, on May 6."]],
  ["5 May 1972", "On what date did it open?", [], ["It opened in 1972."]],
  ["14 days", "", ["You have 14\u00a0days.", "Fourteen days", "It is a 14-day window.", "Within 14 days of delivery"], ["114 days", "14 weeks", "1.14 days", "14.5 days", "7-14 days", "7 to 14 days", "14 or 30 days", "more than 14 days", "14 hours and 2 days", "14 business days", "Not 14 days but 30."]],
  ["14 days", "How many days do I have?", ["14", "You have 14."], ["14 weeks", "15"]],
  ["9.7 m", "", ["9.70 metres"], ["9.7 km", "9.7 miles"]],
  ["125 people", "", ["one hundred and twenty-five people"], ["twenty-five people"]],
  ["100 °C", "", ["100 degrees Celsius"], ["100 °F", "-100 °C"]],
  ["$5 per month", "", ["It is $5 a month."], ["€5 per month", "$5 per year"]],
  ["3 apples", "", [], ["She had 3 apples and now has 5 apples."]],
  ["007", "", ["Agent 007"], ["7", "0007"]],
  ["4111111111111111111", "", ["It is 4111111111111111111."], ["4111111111111111112"]],
  ["A-1002", "", ["Your order is A-1002."], ["A-10021", "B-1002", "A-1002-B", "1002"]],
  ["report.pdf", "", ["The file is report.pdf."], ["report.pdf.bak"]],
  ["5", "", [], ["See page 5."]],
  ["1.2.3", "", ["Use version 1.2.3."], ["1.2.30", "1.2.3.4", "1.2"]],
  ["\\frac{1}{2}", "", ["So it is $\\boxed{\\dfrac{1}{2}}$."], ["\\boxed{\\frac{1}{3}}"]],
]);

// biome-ignore format: one row for each key
table("yes or no", [
  ["yes", "",
    ["Yes.", "**Yes**, it is.", "True", "Yes, there is no doubt.", "It has wings, so the answer is yes.", "Sí, claro.", "Oui", "Ja.", "是的。", "はい、そうです。", "Да", "That is correct.", "It is.", "No. Wait, actually yes.", "Yes it does", "Answer:\nYes"],
    ["No.", "Yes and no.", "yes/no", "Yes or no?", "Maybe.", "Yesterday", "The answer is not yes.", "I cannot say whether that is true.", "No, although some say yes.", "不是", "Yes. No.", "Absolutely not.", "That is not true."]],
  ["No", "", ["no", "No, it is not.", "False.", "Nein", "It isn't.", "The statement is false.", "Not true.", "Nope!", "不是。"], ["No one knows.", "No idea.", "Yes, no doubt.", "I have no way to know.", "Not sure."]],
  [true, "", ["Yes", "So the expression is True."], ["False", "True or False"]],
  ["oui", "", ["Yes"], ["Non"]],
  ["oui", "Translate yes into French.", ["Oui"], ["Yes"]],
]);

const CAPITALS = "Which is the capital of Italy?\nA) Oslo\nB) Rome\nC) Paris\nAnswer:";

// biome-ignore format: one row for each key
table("a choice", [
  ["B", CAPITALS, ["B", "(b)", "Rome", "The answer is B) Rome.", "It is **Rome**."], ["A", "Oslo", "A or B", "Not B.", CAPITALS]],
  ["(B)", "Pick one. (A) Oslo (B) Rome (C) Paris", ["B", "Rome"], ["Paris"]],
  ["Rome", CAPITALS, ["B", "Rome"], ["C"]],
  ["B. Rome", CAPITALS, ["B", "Rome"], ["A"]],
  ["A", `Largest?\nA. Rome\nB. Oslo\nAnswer: A\n\n${CAPITALS}`, ["Oslo"], ["Rome"]],
  ["2", "Choose an option:\n1. Oslo\n2. Rome", ["2", "Rome"], ["Oslo"]],
  ["2", "1. Ann has three pears.\n2. Bo has one.\nHow many more has Ann?", ["She has 2 more."], ["Bo has one."]],
  ["B", "", ["B", "b", "The answer is (B).", "I would pick B because it fits."], ["A", "B or C", "Because", "It is not B."]],
  ["A", "", ["A.", "Answer: A"], ["", "A dog barked.", "It is a dog.", "The answer is B."]],
  ["C", "Which vitamin prevents scurvy?", ["Vitamin C", "A lack of vitamin C causes scurvy."], ["Vitamin D", "Vitamin C or D", "C++"]],
  ["K", "What is the symbol of potassium?", ["The symbol is K."], ["Kr"]],
]);

// biome-ignore format: one row for each key
table("code and symbols", [
  ["C++", "", ["It is written in C++."], ["C", "C#", "It is written in C."]],
  ["O-", "", ["Type O-."], ["O+", "O"]],
  ["] ) }", "", ["])}", "The answer is: ] ) }", "`] ) }`"], ["] } )", "] )", "] ) } }", "The answer is ( ] ) }"]],
  ["*", "", ["*", "Use an asterisk (*)."], ["**Times**"]],
  ["SELECT name FROM users WHERE age > 30", "", ["Here:\n```sql\nselect name\nfrom users where age>30;\n```"], ["SELECT name FROM users WHERE age < 30", "SELECT name FROM users WHERE age > 30 LIMIT 1"]],
  ["SELECT id FROM t WHERE a = 'X'", "", [], ["SELECT id FROM t WHERE a = 'x'"]],
  ["ls -la", "", ["Run `ls -la` there."], ["ls -l", "ls la", "Run `ls -la /tmp`."]],
  ["len(x)", "", ["Use len(x)."], ["len[x]", "len(x) - 1"]],
  ["ann@example.com", "", ["Write to ann@example.com."], ["joann@example.com", "ann@example.com.au"]],
  ["apple fig pear", "Sort these words: pear apple fig", ["apple, fig, pear", "Sorted:\n1. apple\n2. fig\n3. pear"], ["apple pear fig", "apple fig", "apple fig pear plum", "apple, fig, pear, plum"]],
  ["apple fig pear", "", [], ["pear fig apple", "apple fig", "apple kiwi fig pear", "apple, pear, fig"]],
]);

// biome-ignore format: one row for each key
table("an object", [
  [{ total: 12.5, paid: true, city: "Oslo" }, "",
    ['{"city": "OSLO", "total": "12.50", "paid": "true", "extra": 1}', 'Here:\n```json\n{"total": "$12.50", "paid": true, "city": "Oslo"}\n```', 'It is {"total": 12.5, "paid": true, "city": "Oslo"}.'],
    ['{"total": 125, "paid": true, "city": "Oslo"}', '{"total": 12.5, "paid": true}', '{"total": "12.5%", "paid": true, "city": "Oslo"}', "12.5, paid, Oslo"]],
  ['{"id": "007", "note": null, "due": "2024-03-01"}', "", ['{"id": "007", "note": null, "due": "March 1, 2024"}'], ['{"id": 7, "note": null, "due": "2024-03-01"}', '{"id": "007", "note": "", "due": "2024-03-01"}']],
  ['["a", "b"]', "", ['["A", "b"]', 'They are ["a", "b"].'], ['["b", "a"]', '["a", "b", "c"]', "a"]],
  ["{}", "", ["{ }"], ['{"a": 1}']],
]);

// biome-ignore format: one row for each key
table("what only looks like the key", [
  ["9 am", "When do you open?", ["We open at 9:00 AM."], ["We open at 9 pm."]],
  ["3.10", "Which Python version is it?", ["3.10"], ["3.1"]],
  ["Python 3.10", "", ["It needs Python 3.10."], ["Python 3.1"]],
  ["neutral", "", ["Neutral and calm in tone."], ["It is somewhere between neutral and positive.", "I am torn between positive and neutral."]],
  ["3.5", "How many are there?", ["There are 3.5."], ["3.5万"]],
  ["12.5", "How many are there?", ["12.5"], ["Es sind 12.500 €"]],
  ["18", "How many are there?", ["Cevap 18"], ["Cevap 18 değildir"]],
  ["C", "", ["La respuesta es C"], ["no puede ser C"]],
]);

// biome-ignore format: one row for each key
table("the key in another form", [
  ["USA", "Which country won?", ["The United States won.", "The United States of America"], ["The United Kingdom", "The Union of South Africa"]],
  ["United States", "Which country won?", ["It was the USA.", "The U.S."], ["It was the UK.", "They beat us."]],
  ["NATO", "", ["The North Atlantic Treaty Organization."], ["The North Atlantic", "It is not the North Atlantic Treaty Organization."]],
  ["\\text{(C)}", "", ["\\boxed{C}"], ["\\boxed{D}"]],
  ["no", "Is the sky green?", ["The sky is not green."], ["The sky is green.", "Is the sky green?", "The sky is not blue.", "The sky might not be green."]],
  ["yes", "Do cats purr?", ["Cats purr."], ["Do cats purr", "Cats never purr.", "Dogs purr."]],
  [{ priority: "high", team: "Billing" }, "", ["The team is Billing, with high priority.", "It has high priority, so the Billing team gets it."], ["It has low priority, so the Billing team gets it.", "The stakes are high, and the team is Billing. It has no priority.", "Not high priority. Team: Billing"]],
  [{ first_name: "Ann", age: 30 }, "", ["First name: Ann\nAge: 30", "- **first_name**: Ann, age: 30.", "The first name is Ann and the age is 30."], ["First name: Ann\nAge: 31", "First name: Ann", "First name: Ann or Bea; age: 30", "The first name is not Ann. Age: 30"]],
]);
