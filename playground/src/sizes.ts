// The grid and the block that a launch gets where their fields are empty.

import type { Build } from "./builds";
import { parseSizes } from "./state";

const BLOCKS = ["256", "16, 16", "8, 8, 4"];

export function dimensionsOf({ compiled }: Build): number {
  const reads = (axis: string) => new RegExp(`%(cta|t)id\\.${axis}`).test(compiled.outputs.ptx);
  return reads("z") ? 3 : reads("y") ? 2 : 1;
}

export function defaultBlock(dimensions: number): string {
  return BLOCKS[dimensions - 1];
}

/** Covers the longest axis in every direction, since a kernel may take x for either rows or columns. */
export function defaultGrid(dimensions: number, block: string, shapes: string[]): string {
  const longest = Math.max(1, ...shapes.flatMap((each) => parseSizes(each) ?? []));
  const threads = parseSizes(block) ?? [];
  const along = (axis: number) => Math.ceil(longest / (threads[axis] || 1));
  return Array.from({ length: dimensions }, (_, axis) => along(axis)).join(", ");
}
