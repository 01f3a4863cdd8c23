import { asText, isContainer, isRecord } from "../core/loose-json.js";
import { fieldWhere, isSameName } from "./columns/column-names.js";

const PLACEHOLDER = /\{\{([^{}\n]{1,100})\}\}/g;
const NAME = /^[\p{L}_][\p{L}\p{N}_. -]*$/u;

/** Puts each variable in once: what a value holds is never read as a template. One without a value stays as written. */
export function fill(template: string, textFor: (name: string) => string | undefined): string {
  if (!template.includes("{{")) return template;
  return template.replace(PLACEHOLDER, (written, name: string) => textFor(name.trim()) ?? written);
}

/** The variables that a template names. Other text in double braces, such as JSON, is none. */
export function variablesIn(template: unknown): string[] {
  if (typeof template !== "string" || !template.includes("{{")) return [];
  return [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name.trim()).filter((name) => NAME.test(name));
}

/** A variable as text. As with columns, letter case is free; `user.name` reaches into an object. */
export function lookUp(vars: Record<string, unknown> | undefined, name: string): string | undefined {
  const value = valueNamed(vars, name);
  return value === undefined ? undefined : asText(value ?? "");
}

export function valueNamed(vars: Record<string, unknown> | undefined, name: string): unknown {
  const value = own(vars, name);
  return value === undefined && name.includes(".") ? name.split(".").reduce(own, vars) : value;
}

function own(container: unknown, name: string): unknown {
  if (Array.isArray(container)) return container[Number(name)];
  if (!isRecord(container)) return undefined;
  return Object.hasOwn(container, name) ? container[name] : fieldWhere(container, (key) => isSameName(key, name));
}

/** Applies `change` to every text in the data, and returns the very same data when that changes none. */
export function mapTexts(data: unknown, change: (text: string) => unknown): unknown {
  if (typeof data === "string") return change(data);
  if (!isContainer(data)) return data;
  const entries = Object.entries(data);
  const values = entries.map(([, value]) => mapTexts(value, change));
  if (values.every((value, at) => value === entries[at]?.[1])) return data;
  return Array.isArray(data) ? values : Object.fromEntries(entries.map(([key], at) => [key, values[at]]));
}

export const mapValues = <From, To>(record: Record<string, From>, change: (value: From, key: string) => To) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
