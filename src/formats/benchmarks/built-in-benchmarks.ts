// One line for each. They are listed in the order of their names.
export { financeBench } from "./financebench.js";
export { gsm8k } from "./gsm8k.js";
export { marketing } from "./marketing.js";
export { mmlu } from "./mmlu.js";
export { pulze } from "./pulze.js";
