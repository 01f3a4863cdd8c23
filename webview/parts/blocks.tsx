import type { ComponentChildren } from "preact";
import { Icon } from "./controls.js";

interface BlockProps {
  label: ComponentChildren;
  children: ComponentChildren;
}

export function Block({ label, children }: BlockProps) {
  return (
    <div class="block">
      <div class="label">{label}</div>
      {children}
    </div>
  );
}

export function Folded({ label, open, children }: BlockProps & { open?: boolean }) {
  return (
    <details class="block" open={open}>
      <summary class="label">
        <Icon name="chevronRight" />
        {label}
      </summary>
      {children}
    </details>
  );
}
