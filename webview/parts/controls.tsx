import { useLayoutEffect } from "preact/hooks";
import * as ICONS from "./icons.js";

interface ButtonProps {
  label: string;
  icon?: IconName;
  /** `icon` shows the label only as a tooltip. */
  look?: "primary" | "secondary" | "icon";
  /** Why the button cannot be used now. */
  unavailable?: string | false;
  shortcut?: string;
  onClick(): void;
}

export function Button({ label, icon, look = "secondary", unavailable, shortcut, onClick }: ButtonProps) {
  return (
    <button
      type="button"
      class={`button ${look}-button`}
      title={unavailable || (look === "icon" ? label : undefined)}
      aria-label={look === "icon" ? label : undefined}
      aria-keyshortcuts={shortcut}
      aria-disabled={Boolean(unavailable)}
      onClick={() => unavailable || onClick()}
    >
      {icon && <Icon name={icon} />}
      {look !== "icon" && label}
      {shortcut && <kbd>{shortcut}</kbd>}
    </button>
  );
}

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, text: string])[];
  onChange(value: Value): void;
}

export function Select<Value extends string>({ label, value, options, onChange }: SelectProps<Value>) {
  return (
    <span class="select">
      <select
        aria-label={label}
        title={options.find(([option]) => option === value)?.[1]}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value as Value)}
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      <Icon name="chevronDown" />
    </span>
  );
}

export function Toggle(props: { label: string; count?: string; on: boolean; onClick(): void }) {
  return (
    <button type="button" class="toggle" aria-pressed={props.on} onClick={props.onClick}>
      {props.label} {props.count !== undefined && <span class="count">{props.count}</span>}
    </button>
  );
}

/** Hears the keys of the whole page for as long as the view is shown. */
export function useKeys(onKeyDown: (event: KeyboardEvent) => void): void {
  useLayoutEffect(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  });
}

/** One press of a key by itself. */
export const isPlainPress = (event: KeyboardEvent) => !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);

/** Decoration only: the words beside an icon, or its button's label, carry the meaning. */
export function Icon({ name }: { name: IconName }) {
  // biome-ignore lint/performance/noDynamicNamespaceImportAccess: the file lists only the icons that are used.
  const svg = ICONS[name];
  return <span class={`icon icon-${name}`} aria-hidden="true" dangerouslySetInnerHTML={{ __html: svg }} />;
}

export type IconName = keyof typeof ICONS;
