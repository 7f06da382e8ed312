// The text of each tab, and the source line that each of its rows came from.

import { diff } from "@codemirror/merge";
import type { Build } from "./builds";
import { FILENAME, type Tab } from "./state";

export interface Listing {
  text: string;
  /** For each row. */
  origins: (number | undefined)[];
}

// Comments, blank rows, line information, and what the PTX only declares.
const PTX_NOISE = /^\s*(\/\/|\.(loc|file|reg|pragma|version|address_size)\b|\$L__(func_|tmp)|$)/;
const SASS_CODE = /^\s*\/\*[0-9a-f]+\*\/\s+[@A-Z]|^[\w$.]+:/;
const SASS_PADDING = /\*\/\s+NOP|^\.text\./;

/** Undefined while it is not there yet. */
export function listingOf(build: Build, tab: Tab, isRaw: boolean): Listing | undefined {
  if (tab !== "ptx" && tab !== "sass") {
    return { text: tab === "source" ? build.version.source : build.compiled.outputs[tab], origins: [] };
  }
  const text = build.lines?.[tab] ?? build.compiled.outputs[tab];
  if (text === undefined) return undefined;
  let rows = text.split("\n").map((text) => ({ text, origin: undefined as number | undefined }));
  for (const cost of build.lines?.lines.filter((each) => each.file === FILENAME) ?? []) {
    for (const [first, last] of cost[`${tab}_ranges`]) {
      for (const row of rows.slice(first - 1, last)) row.origin = cost.line;
    }
  }
  if (!isRaw && tab === "ptx") {
    const debugging = rows.findIndex((row) => /^\s*\.section\s+\.debug/.test(row.text));
    rows = rows.slice(0, debugging < 0 ? undefined : debugging).filter((row) => !PTX_NOISE.test(row.text));
    for (const row of rows)
      row.text = row.text.replace(/^\t(\S+(?: [a-z]\S*)?) *\t/, (_, head) => `  ${head.padEnd(17)} `);
  } else if (!isRaw) {
    rows = rows.filter((row) => SASS_CODE.test(row.text) && !SASS_PADDING.test(row.text));
    // NVIDIA's subroutines come first in the listing, and the kernel is what people look for.
    const start = rows.findIndex((row) => row.text === `${build.compiled.launch?.entry}:`);
    if (start > 0) rows = [...rows.slice(start), ...rows.slice(0, start)];
    // Addresses would make every row after an edit a difference.
    for (const row of rows)
      row.text = row.text.replace(/^\s*\/\*\w+\*\/\s+(@\S+ )?/, (_, guard = "") => guard.padStart(6));
  }
  return { text: rows.map((row) => row.text).join("\n"), origins: rows.map((row) => row.origin) };
}

const NUMBERED = /(?<=%[a-z]*|\bU?[RPB]|\$L__BB\d+_|\.L_x_|\bb)\d+|\.reuse/g;

/** `original`, but with `text`'s row wherever the two differ only in the numbers of registers and labels. */
export function renumbered(original: string, text: string): string {
  const [old, rows] = [original.split("\n"), text.split("\n")];
  const letters = new Map<string, string>();
  function letterOf(row: string): string {
    const form = row.replace(NUMBERED, "");
    if (!letters.has(form)) letters.set(form, String.fromCharCode(letters.size % 0xd800));
    return letters.get(form)!;
  }
  const changes = diff(old.map(letterOf).join(""), rows.map(letterOf).join(""), { timeout: 300 });
  let next = 0;
  const parts = changes.flatMap(({ fromA, toA, fromB, toB }) => {
    const same = rows.slice(next, fromB);
    next = toB;
    return [...same, ...old.slice(fromA, toA)];
  });
  return [...parts, ...rows.slice(next)].join("\n");
}
