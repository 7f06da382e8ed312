// All that the user has chosen. A link holds exactly this.

import { signal } from "@preact/signals";

export const FILENAME = "kernel.py";
export const TABS = ["ptx", "sass", "llvm", "ir", "cfg", "types", "source"] as const;
export const FILLS = ["zeros", "ones", "range", "random", "file"] as const;
export const VIEWS = ["auto", "table", "plot", "image"] as const;

export type Tab = (typeof TABS)[number];
export type Fill = (typeof FILLS)[number];
export type View = (typeof VIEWS)[number];

/** What decides the compiled code. An empty text leaves the choice to the source or the service. */
export interface Version {
  source: string;
  kernel: string;
  signature: string;
  arch: string;
  options: Record<string, boolean | number | string>;
}

export interface Input {
  fill: Fill;
  /** An array's shape, or any other argument's value. */
  text: string;
}

export interface State {
  version: Version;
  pinned: Version | null;
  tab: Tab;
  isRaw: boolean;
  /** Empty for the default, as is `block`. */
  grid: string;
  block: string;
  sharedBytes: string;
  inputs: Record<string, Input>;
  view: View;
}

export const EMPTY: State = {
  version: { source: "", kernel: "", signature: "", arch: "", options: {} },
  pinned: null,
  tab: "ptx",
  isRaw: false,
  grid: "",
  block: "",
  sharedBytes: "0",
  inputs: {},
  view: "auto",
};

export const state = signal(EMPTY);
/** The source line that the pointer is on, and the one that a cursor is on, from either side. */
export const pointedLine = signal<number | null>(null);
export const cursorLine = signal<number | null>(null);

export function update(changes: Partial<State>): void {
  state.value = { ...state.peek(), ...changes };
}

export function updateVersion(changes: Partial<Version>): void {
  update({ version: { ...state.peek().version, ...changes } });
}

/** Sizes as people type them: `512, 512`, `(512, 512)` or `512x512`. Null for anything else. */
export function parseSizes(text: string): number[] | null {
  const words = text.normalize("NFKC").replace(/^\s*[([]|[)\]]\s*$/g, "");
  const sizes = words.split(/[\s,x×]+/i).filter(Boolean);
  return sizes.every((each) => /^\d{1,15}$/.test(each)) ? sizes.map(Number) : null;
}
