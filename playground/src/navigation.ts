// Keeps the address and the state equal. Opening a state compiles it, and never runs it.

import { batch, effect, signal } from "@preact/signals";
import { current } from "./builds";
import { EXAMPLES } from "./examples";
import { fromFragment, toFragment } from "./link";
import { files, outcome, stop } from "./runs";
import { cursorLine, state, type State } from "./state";

// A browser refuses to change its address many times a second.
const WRITING_MS = 300;

export const notice = signal("");

function open(opened: State): void {
  stop();
  batch(() => {
    [outcome.value, files.value, cursorLine.value, notice.value] = [null, new Map(), null, ""];
    if (opened.version !== state.peek().version) current.build.value = null;
    state.value = opened;
  });
}

/** As a new page of the history, so that Back brings back what it replaces. */
export function openExample(name: string): void {
  const { pinned, tab, version } = state.peek();
  history.replaceState(null, "", toFragment(state.peek()));
  open({ ...EXAMPLES[name], pinned, tab, version: { ...EXAMPLES[name].version, arch: version.arch } });
  history.pushState(null, "", toFragment(state.peek()));
}

function openAddress(): void {
  const [first] = Object.values(EXAMPLES);
  try {
    open(location.hash ? fromFragment(location.hash) : first);
  } catch {
    open(first);
    notice.value = "This link is cut short, or is from a later ptxd, so the page shows an example.";
  }
}

export function followAddress(): void {
  openAddress();
  addEventListener("hashchange", openAddress);
  const opened = state.peek();
  effect(() => {
    const now = state.value;
    if (now === opened) return;
    const timer = setTimeout(() => history.replaceState(null, "", toFragment(now)), WRITING_MS);
    return () => clearTimeout(timer);
  });
}
