// One line for each. They are listed in the order of their names.
export { financeBench } from "./financebench.js";
export { marketing } from "./marketing.js";
export { mmlu } from "./mmlu.js";
export { pulze } from "./pulze.js";
