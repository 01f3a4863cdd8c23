/** What it takes to read an answer in one language. Lists of words and phrases are parted by `|`. */
export interface Language {
  /** For a language that its letters give away. Any other is told by its words. */
  script?: RegExp;
  /** Words are not set off by spaces, or take endings. */
  unspaced?: boolean;
  decimalComma?: boolean;
  capitalisesNouns?: boolean;
  /** Frequent words that tell the language and need no translation. */
  common?: string;
  /** By the English that stands for them. */
  cues: Record<string, string>;
  /** By their power of ten. */
  scales: Record<number, string>;
  /** The numbers from 0 up. */
  counting?: string;
  /** Phrases whose parts come in another order than in English. */
  reorder?: [RegExp, string][];
}

export const ENGLISH: Language = {
  common:
    "the|is|are|was|were|and|of|to|in|it|that|this|has|have|had|with|for|so|not|or|be|by|at|from|he|she|they|we|you|his|her|" +
    "there|answer|total|option|correct|incorrect|final|solution|million|millions|billion|billions|trillion|percent|about|each|how|what|per|" +
    "on|which|where|when|who|will|would|its|their|many|much|than|if|because|only",
  cues: {},
  scales: { 2: "hundred", 3: "thousand", 5: "lakh|lakhs|lac|lacs", 6: "million", 7: "crore|crores", 9: "billion" },
};

/** Where a denial follows what it denies. */
const WRONG = "is wrong";
const WRONG_BUT = "is wrong, it is";
const HAN_SCALES = { 2: "百", 3: "千", 4: "万|萬", 8: "亿|億", 12: "兆" };
const HAN_FRACTION: [RegExp, string] = [/(\d{1,9})(?:分[之の]|분의 ?)(\d{1,9})/g, "$2/$1"];

// biome-ignore format: a table reads best with several cues to a line
export const LANGUAGES: Language[] = [
  { // Japanese
    script: /[\u3041-\u30fa]/g, unspaced: true, scales: HAN_SCALES,
    reorder: [HAN_FRACTION, [/([A-J\d])(?:か(?!ら)|と)(?=[A-J\d])/g, "$1 or "], [/(?<=\d)[〜~](?=\d)|(?<=\d)から(?=\d)/g, " to "],
      [/(?<![\w.])([A-J])[)]?(?:が正解|が正しい|を選)/g, "$1 is the answer "], [/(?<=[A-J\d)])は/g, " is "], [/(?<=\b[A-J])の(?=")/g, ": "]],
    cues: {
      "answer:": "答えは|答は|正解は|回答は|解答は|正答は|正しいのは|正しい選択肢は|適切なのは|適切な選択肢は", answer: "答え|正解|回答|解答|正答|答",
      option: "選択肢", is: "は", "": "です|である|でした|になります|となります|だと思います|でしょう", or: "または|あるいは|もしくは|又は",
      [WRONG]: "ではありません|ではない|じゃない|じゃありません|でありません|不正解|誤り|間違い|正しくありません|正しくない|正解ではありません|正解ではない", [WRONG_BUT]: "ではなく|じゃなくて",
      "therefore,": "したがって|従って|よって|ゆえに|つまり", because: "なぜなら", about: "約|およそ", percent: "パーセント",
      minus: "マイナス", step: "ステップ|第", "I don't know": "わかりません|分かりません|判断できません",
    },
  },
  { // Chinese
    script: /\p{Script=Han}(?<![\u3041-\u30fa].{0,20})(?!.{0,20}[\u3041-\u30fa])/gu, unspaced: true, scales: HAN_SCALES,
    reorder: [HAN_FRACTION, [/百分之(\d{1,9}(?:\.\d{1,9})?)/g, "$1%"], [/(?<!不|不[能应會会该該])[选選][择擇]? ?(?=[(]?[A-J]\b)/g, " answer: "], [/(?<![\w.])([A-J]) ?[选選]?[项項]/g, " option $1 "],
      [/(?<=\d)[到至~](?=\d)/g, " to "], [/(?<=\d[万萬])(\d)(?![\d.千百])/g, "$1千"], [/(?<=\d千)(\d)(?![\d.百])/g, "$1百"], [/[负負](?=\d)/g, " -"]],
    cues: {
      "answer:": "答案是|答案为|答案為|答案应该是|答案应为|答案就是|正确选项是|正确选项为|正確選項是|正确的是|正確的是|正确的选项是|答:",
      answer: "答案|正解", option: "选项|選項", is: "是|为|為|等于|等於|应该是", "is not": "不是|并非|並非|不等于|不等於|不为|不可能是",
      not: "不选|不選|不能选|不应选|排除", "it is": "而是", or: "或|或者|或是|还是|還是|也可能是", and: "和|与|與", correct: "正确|正確|正确的|正確的",
      [WRONG]: "错误|錯誤|是错误的|是錯誤的|是错的|不正确|不正確|不对|不對", "therefore,": "所以|因此|综上|綜上", because: "因为|因為", if: "如果",
      about: "大约|大約|约|約", "total is": "一共|总共|總共|共有", step: "步骤|步驟|第", "I don't know": "不知道|无法确定|無法確定|无法回答",
    },
  },
  { // Korean
    script: /\p{Script=Hangul}/gu, unspaced: true, scales: { 2: "백", 3: "천", 4: "만", 8: "억", 12: "조" },
    reorder: [HAN_FRACTION, [/(?<![\w.])([A-J]) ?번/g, " option $1 "], [/(?<=답[은:] ?\d)번|(?<=^\d)번/g, ""], [/(?<=\d)~(?=\d)/g, " to "],
      [/(?<![\w.])([A-J])[이가] 정답(?!이 아)/g, "$1 is the answer "], [/(?<=[A-J\d])이?나 (?=[A-J\d])/g, " or "], [/(?<=\p{L})(?<![또혹])[은는](?= [A-J\d])/gu, " is"]],
    cues: {
      "answer:": "정답 is|답 is|답변 is|정답은|답은", answer: "정답|답변|답", option: "선택지|보기", "": "입니다|이다|이에요|예요|됩니다", or: "또는|혹은|아니면",
      [WRONG]: "이 아닙니다|가 아닙니다|은 아닙니다|는 아닙니다|아닙니다|이 아니다|가 아니다|는 오답|은 오답|는 틀렸|은 틀렸|는 정답이 아닙니다|은 정답이 아닙니다", [WRONG_BUT]: "이 아니라|가 아니라",
      "therefore,": "따라서|그러므로|그래서", because: "왜냐하면", percent: "퍼센트", minus: "마이너스", "I don't know": "모르겠|알 수 없",
    },
  },
  { // Russian
    script: /\p{Script=Cyrillic}+/gu, decimalComma: true,
    // Letters that look the same as Latin labels.
    reorder: [[/(?<![\p{L}\d])А(?!\p{L}| (?!или|и )[а-я\d])/gu, "A"], [/(?<![\p{L}\d])В(?!\p{L}| (?!или|и )[а-я\d])/gu, "B"],
      [/(?<![\p{L}\d])С(?!\p{L}| (?!или|и )[а-я\d])/gu, "C"], [/ [—–] (?=\S)/g, " is "], [/(?<=\d|\b[A-J]), а (?!не)/g, ", it is "], [/от (\d\S{0,12}) до/g, "$1 to"]],
    scales: { 3: "тыс.|тыс|тысяча|тысячи|тысяч", 6: "млн|миллион|миллиона|миллионов", 9: "млрд|миллиард|миллиарда|миллиардов", 12: "трлн|триллион|триллиона|триллионов" },
    counting: "ноль|один|два|три|четыре|пять|шесть|семь|восемь|девять|десять|одиннадцать|двенадцать",
    cues: {
      answer: "ответ|ответом", "I choose": "выбираю|я выбираю", option: "вариант|вариант ответа", correct: "правильный|верный|правильным|верен|верно", final: "окончательный|итоговый",
      is: "это|равно|равен|равна|составляет|составит|составил|составила|будет|является|получается", not: "не|а не", or: "или|либо", and: "и",
      wrong: "неверный|неправильный|неверно|неверен|неправильно", "therefore,": "итак|следовательно|таким образом|значит|поэтому", "total is": "итого|всего",
      because: "потому что|так как|поскольку", if: "если", about: "около|примерно", percent: "процентов|процента|процент", minus: "минус", step: "шаг", "I don't know": "не знаю",
    },
  },
  { // Arabic
    script: /[\u0621-\u064a]+/g,
    reorder: [[/[\u064b-\u0652\u0640]/g, ""], [/(?<!\p{L})[أا](?!\p{L})/gu, "A"], [/(?<!\p{L})ب(?!\p{L}| ?\d)/gu, "B"], [/(?<!\p{L})ج(?!\p{L})/gu, "C"], [/(?<!\p{L})د(?!\p{L})/gu, "D"]],
    scales: { 3: "ألف|ألفا|الف|آلاف", 6: "مليون|مليونا|ملايين", 9: "مليار|مليارات|بليون", 12: "تريليون" },
    cues: {
      answer: "الإجابة|الاجابة|الجواب|إجابة|فالإجابة|والإجابة|الناتج", option: "الخيار|الاختيار", correct: "الصحيحة|الصحيح|صحيح", final: "النهائية|النهائي",
      is: "هي|هو|يساوي|تساوي|يبلغ|تبلغ", "is not": "ليس|ليست|لا يساوي", not: "وليس|وليست", "it is": "بل", or: "أو|او|أم", and: "و", between: "بين", wrong: "خاطئ|خاطئة|خطأ|غير صحيح|غير صحيحة",
      "therefore,": "إذن|لذلك|بالتالي|وبالتالي", because: "لأن|لأنه|لأنها", about: "حوالي", percent: "بالمئة|بالمائة|في المئة|في المائة", minus: "سالب", step: "الخطوة", "I don't know": "لا أعرف|لا أعلم",
    },
  },
  { // Hindi
    script: /[\u0904-\u0939]+/g, scales: { 2: "सौ", 3: "हज़ार|हजार", 5: "लाख", 6: "मिलियन", 7: "करोड़|करोड", 9: "अरब|बिलियन", 11: "खरब" },
    cues: {
      answer: "उत्तर|जवाब", option: "विकल्प", correct: "सही", final: "अंतिम", "": "है|हैं|होगा|होगी|होंगे", [WRONG]: "नहीं|गलत|ग़लत|सही नहीं", "it is": "बल्कि", or: "या|अथवा", and: "और",
      "therefore,": "इसलिए|अतः", "total is": "कुल", because: "क्योंकि", if: "यदि|अगर", about: "लगभग", percent: "प्रतिशत", step: "चरण", "I don't know": "नहीं पता|पता नहीं",
    },
  },
  { // Spanish
    decimalComma: true, common: "de|del|al|su|sus|cada|tienen|fueron|en|que|un|una|por|con|se|para|tiene|hay|está|cuesta|cuántos|cuántas|cuánto|cuál|precio|personas|habitantes|años",
    scales: { 3: "mil", 6: "millón|millon|millones", 9: "millardo|millardos", 12: "billón|billones" },
    counting: "cero|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|once|doce",
    cues: {
      answer: "respuesta", "I choose": "elijo|escojo", clearly: "claramente|sin duda|probablemente", option: "opción|opcion|letra|inciso|alternativa", correct: "correcta|correcto", final: "final", result: "resultado", the: "el|la|los|las",
      is: "es|son|será|sería|es de|fue de|fue|es igual a", "is not": "no puede ser", not: "no|ni|y no", "it is": "sino", or: "o|u|ó|o bien", maybe: "quizás|quizá|tal vez", and: "y", between: "entre", wrong: "incorrecta|incorrecto|falsa",
      "therefore,": "por lo tanto|por tanto|entonces|así que", because: "porque|ya que|pues", about: "aproximadamente|unos", percent: "por ciento", minus: "menos", "less than": "menos de", "more than": "más de", step: "paso", "I don't know": "no sé|no lo sé",
    },
  },
  { // Portuguese
    decimalComma: true, common: "de|na|ao|ela|ele|cada|foram|do|da|dos|das|em|que|um|uma|por|com|para|tem|há|custa|reais|quantos|quantas|quanto|qual|preço|pessoas|habitantes|valor",
    scales: { 3: "mil", 6: "milhão|milhões", 9: "bilhão|bilhões", 12: "trilhão|trilhões|bilião|biliões" },
    counting: "zero|um|dois|três|quatro|cinco|seis|sete|oito|nove|dez|onze|doze",
    cues: {
      answer: "resposta|gabarito", "I choose": "escolho", clearly: "claramente|provavelmente", option: "opção|letra|alternativa", correct: "correta|correto|certa", final: "final", result: "resultado", the: "o|os",
      is: "é|são|será|seria|é de|foi de|foi|está|é igual a", "is not": "não pode ser", not: "não|nem|e não", "it is": "mas sim|e sim", or: "ou", maybe: "talvez", and: "e", between: "entre", wrong: "incorreta|incorreto|errada",
      "therefore,": "portanto|então|assim", because: "porque|pois", about: "aproximadamente|cerca de", percent: "por cento", minus: "menos", "less than": "menos de", "more than": "mais de", step: "passo", "I don't know": "não sei",
    },
  },
  { // French
    decimalComma: true, common: "je|choisis|de|du|par|sur|qui|ont|était|des|en|que|un|une|ce|il|elle|pour|avec|dans|à|au|coûte|combien|quel|quelle|prix|personnes|habitants",
    scales: { 3: "mille", 6: "million|millions", 9: "milliard|milliards", 12: "billion|billions" },
    counting: "zéro|un|deux|trois|quatre|cinq|six|sept|huit|neuf|dix|onze|douze",
    cues: {
      answer: "réponse|reponse", "I choose": "je choisis", clearly: "clairement|probablement|bien sûr", option: "choix|lettre|proposition", correct: "bonne|correcte|exacte", final: "finale", result: "résultat", the: "le|la|les|l'",
      is: "est|sont|sera|serait|est de|vaut|est égal à|s'élève à", "it is": "c'est|mais bien|il y a", "is not": "n'est pas|ne sont pas|n'est pas de|ne vaut pas|ne peut pas être", not: "pas|ni|et non|non pas", or: "ou|ou bien", maybe: "peut-être", and: "et", between: "entre",
      wrong: "incorrecte|fausse|faux|mauvaise", therefore: "donc|ainsi|par conséquent", because: "parce que|car|puisque", about: "environ", percent: "pour cent", minus: "moins", "less than": "moins de", "more than": "plus de", step: "étape", "I don't know": "je ne sais pas",
    },
  },
  { // German
    decimalComma: true, capitalisesNouns: true, common: "ich|wähle|am|aus|bei|nach|sich|waren|wurde|wurden|werden|haben|pro|es|er|sie|ein|eine|von|mit|für|hat|im|zu|den|dem|auf|gibt|kostet|kosten|wie|viel|viele|preis|einwohner|umsatz|betrag|insgesamt",
    scales: { 3: "tausend|tsd.", 6: "million|millionen|mio.|mio", 9: "milliarde|milliarden|mrd.|mrd", 12: "billion|billionen|bio." },
    counting: "null|eins|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|elf|zwölf",
    reorder: [[/\b([Rr]ichtig|[Kk]orrekt) ist\b/g, "Antwort ist"]],
    cues: {
      answer: "antwort|lösung", "I choose": "ich wähle", clearly: "eindeutig|wahrscheinlich|natürlich", option: "möglichkeit|buchstabe", correct: "richtig|richtige|korrekt|korrekte", final: "endgültige", result: "ergebnis", the: "der|die|das",
      is: "ist|sind|lautet|beträgt|betragen|betrug|ergibt|wäre|liegt bei", not: "nicht|keine|weder|auf keinen fall|keinesfalls", "it is": "sondern", or: "oder", maybe: "vielleicht", and: "und", between: "zwischen", to: "bis", wrong: "falsch|falsche",
      therefore: "also|daher|somit|deshalb|folglich", because: "weil|denn|da", if: "wenn|falls", about: "etwa|ungefähr|ca.|rund", "for example": "z. b.|z.b.", percent: "prozent", "less than": "weniger als", "more than": "mehr als", step: "schritt", "I don't know": "ich weiß es nicht|ich weiß nicht",
    },
  },
  { // Italian
    decimalComma: true, common: "di|nel|alla|ogni|hanno|erano|del|della|che|un|una|per|con|ci|ha|costa|quanti|quante|quanto|qual|prezzo|totale|persone|abitanti",
    scales: { 3: "mila|mille", 6: "milione|milioni|mln", 9: "miliardo|miliardi|mld" },
    counting: "zero|uno|due|tre|quattro|cinque|sei|sette|otto|nove|dieci|undici|dodici",
    cues: {
      answer: "risposta", "I choose": "scelgo", clearly: "chiaramente|probabilmente", option: "opzione|lettera", correct: "corretta|corretto|giusta|esatta", final: "finale", result: "risultato", the: "il|la|le|gli|l'",
      is: "è|sono|sarà|sarebbe|è di|è pari a|è uguale a", "is not": "non può essere", not: "non|né|e non", "it is": "bensì", or: "o|oppure", maybe: "forse", and: "e", between: "tra|fra", wrong: "sbagliata|sbagliato|errata",
      therefore: "quindi|dunque|pertanto", because: "perché|poiché", about: "circa", percent: "per cento", minus: "meno", "less than": "meno di", "more than": "più di", step: "passo|passaggio", "I don't know": "non lo so|non so",
    },
  },
  { // Dutch
    decimalComma: true, common: "is|in|op|hij|zij|waren|heb|een|van|er|met|voor|dat|heeft|kost|hoeveel|wat|prijs|totaal|inwoners|mensen|bedrag",
    scales: { 3: "duizend", 6: "miljoen|mln", 9: "miljard|mld", 12: "biljoen" },
    counting: "nul|één|twee|drie|vier|vijf|zes|zeven|acht|negen|tien|elf|twaalf",
    cues: {
      answer: "antwoord", "I choose": "ik kies|ik kies voor", option: "optie|keuze", correct: "juiste|juist|goede|correcte", result: "resultaat|uitkomst", the: "de|het",
      is: "zijn|luidt|bedraagt", not: "niet|geen", but: "maar", or: "of", maybe: "misschien", and: "en", between: "tussen", to: "tot", wrong: "fout|onjuist|verkeerd",
      therefore: "dus|daarom", because: "omdat|want", about: "ongeveer", percent: "procent", "less than": "minder dan", "more than": "meer dan", step: "stap", "I don't know": "ik weet het niet",
    },
  },
  { // Polish
    decimalComma: true, common: "się|na|że|ma|zł|złotych|kosztuje|ile|cena|razem|osób|mieszkańców",
    scales: { 3: "tys.|tys|tysiąc|tysiące|tysięcy", 6: "mln|milion|miliony|milionów|miliona", 9: "mld|miliard|miliardy|miliardów|miliarda", 12: "bilion|biliony|bilionów|biliona" },
    counting: "zero|jeden|dwa|trzy|cztery|pięć|sześć|siedem|osiem|dziewięć|dziesięć|jedenaście|dwanaście",
    reorder: [[/od (\d\S{0,12}) do/g, "$1-"]],
    cues: {
      answer: "odpowiedź|odpowiedzią|odpowiedz", "I choose": "wybieram", option: "opcja|wariant", correct: "poprawna|prawidłowa|poprawną|prawidłową|właściwa", final: "ostateczna", result: "wynik",
      is: "to|jest|są|wynosi|brzmi|równa się|jest to", not: "nie|ani|a nie", "it is": "lecz|tylko", or: "lub|albo|czy", maybe: "może", and: "i|oraz", between: "między|pomiędzy", wrong: "błędna|niepoprawna|nieprawidłowa",
      therefore: "zatem|więc|dlatego", because: "ponieważ|bo|gdyż", if: "jeśli|jeżeli", about: "około", percent: "procent", step: "krok", "I don't know": "nie wiem",
    },
  },
  { // Turkish
    decimalComma: true, common: "bir|bu|için|ile|var|vardır|kaç|nedir|tl|lira|fiyat|fiyatı|kişi|nüfusu|tane|adet",
    scales: { 3: "bin", 6: "milyon|milyondur", 9: "milyar|milyardır", 12: "trilyon" },
    counting: "sıfır|bir|iki|üç|dört|beş|altı|yedi|sekiz|dokuz|on",
    reorder: [[/['’][dt][ıiuü]r(?!\p{L})/gu, ""], [/(?<![\w.])([A-J])\)? (?:şıkkı|seçeneği)(?:d[ıi]r)?/g, "option $1"], [/(?:[Yy]üzde |(?<!\d ?)%)(\d+(?:[.,]\d+)?)/g, "$1%"],
      [/(?<=\d) il[ea] (?=\d)/g, "-"], [/ değil,? (?=[A-J\d])/g, ` ${WRONG_BUT} `]],
    cues: {
      answer: "cevap|yanıt|cevabı|cevabım", option: "seçenek|şık", correct: "doğru|doğrudur", "result is": "sonuç", "total is": "toplam", "": "olur|olacaktır|olmalıdır", [WRONG]: "değil|değildir|yanlış|yanlıştır|doğru değil|doğru değildir",
      or: "veya|ya da|yahut", maybe: "belki", and: "ve", therefore: "dolayısıyla|bu nedenle|yani|sonuç olarak", because: "çünkü", if: "eğer", about: "yaklaşık", minus: "eksi", step: "adım", "I don't know": "bilmiyorum",
    },
  },
  { // Indonesian
    decimalComma: true, common: "ini|itu|di|dari|dengan|untuk|ada|rp|rupiah|berapa|harga|harganya|jumlah|jumlahnya|totalnya|orang|penduduk",
    scales: { 3: "ribu|rb", 6: "juta|jt", 9: "miliar|milyar", 12: "triliun" },
    counting: "nol|satu|dua|tiga|empat|lima|enam|tujuh|delapan|sembilan|sepuluh|sebelas",
    cues: {
      answer: "jawaban|jawabannya|jawab", "I choose": "saya memilih|saya pilih", option: "pilihan|opsi", correct: "benar|tepat|yang benar|yang tepat|yang paling tepat", final: "akhir", result: "hasil|hasilnya",
      is: "adalah|ialah|yaitu|sama dengan|sebesar", not: "bukan|bukanlah|tidak", "it is": "melainkan", or: "atau", maybe: "mungkin", and: "dan", between: "antara", to: "sampai|hingga", wrong: "salah",
      therefore: "jadi|maka|sehingga|oleh karena itu", because: "karena", if: "jika", about: "sekitar", percent: "persen", "more than": "lebih dari", "less than": "kurang dari", step: "langkah", "I don't know": "tidak tahu",
    },
  },
  { // Vietnamese
    decimalComma: true, common: "của|có|một|các|cho|với|được|đồng|vnd|giá|tổng|số|người|nhiêu",
    scales: { 2: "trăm", 3: "nghìn|ngàn", 6: "triệu", 9: "tỷ|tỉ" },
    counting: "không|một|hai|ba|bốn|năm|sáu|bảy|tám|chín|mười",
    cues: {
      answer: "đáp án|câu trả lời|trả lời|đáp số", "answer:": "chọn|chọn đáp án", option: "phương án|lựa chọn", correct: "đúng|chính xác", final: "cuối cùng", result: "kết quả",
      is: "là|bằng", "is not": "không phải|không phải là|không bằng", not: "không chọn", "it is": "mà là", or: "hoặc|hay", maybe: "có thể", and: "và", to: "đến", wrong: "sai|không đúng",
      therefore: "vậy|vì vậy|do đó", because: "vì|bởi vì", if: "nếu", about: "khoảng", percent: "phần trăm", minus: "âm", step: "bước", "I don't know": "không biết",
    },
  },
];

/** A pattern for these phrases. The longest come first, so that none is cut short by another. */
export function anyPhraseOf(phrases: Iterable<string>): string {
  return [...phrases]
    .sort((a, b) => b.length - a.length)
    .join("|")
    .replaceAll(".", "\\.");
}

/** Makes a language's patterns when they are first needed, and keeps them. */
export function perLanguage<Made>(make: (language: Language) => Made): (language: Language) => Made {
  const made = new Map<Language, Made>();
  return (language) => {
    if (!made.has(language)) made.set(language, make(language));
    return made.get(language) as Made;
  };
}
