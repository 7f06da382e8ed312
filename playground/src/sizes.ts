// The grid and the block that a launch gets where their fields are empty.

import type { Build } from "./builds";
import { parseSizes } from "./state";

const BLOCKS = ["256", "16, 16", "8, 8, 4"];

function dimensionsOf({ compiled }: Build): number {
  const reads = (axis: string) => new RegExp(`%(cta|t)id\\.${axis}`).test(compiled.outputs.ptx);
  return reads("z") ? 3 : reads("y") ? 2 : 1;
}

export function defaultBlock(build: Build): string {
  return BLOCKS[dimensionsOf(build) - 1];
}

/** Covers the longest axis in every direction, since a kernel may take x for either rows or columns. */
export function defaultGrid(build: Build, block: string, shapes: string[]): string {
  const longest = Math.max(1, ...shapes.flatMap((each) => parseSizes(each) ?? []));
  const threads = parseSizes(block) ?? [];
  const along = (axis: number) => Math.ceil(longest / (threads[axis] || 1));
  return Array.from({ length: dimensionsOf(build) }, (_, axis) => along(axis)).join(", ");
}
