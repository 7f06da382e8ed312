import { Change, diff } from "@codemirror/merge";
import { diffLines } from "diff";

const SHORT_HUNK = 400;

/** Compares whole lines first: by characters alone, long listings match in the wrong places. */
export function changesBetween(before: string, after: string): readonly Change[] {
  const parts = diffLines(before, after, { timeout: 500 });
  if (!parts) return [new Change(0, before.length, 0, after.length)];
  const changes: Change[] = [];
  let [fromA, toA, fromB, toB] = [0, 0, 0, 0];
  for (const { added, removed, value } of [...parts, { added: false, removed: false, value: "" }]) {
    if (removed) toA += value.length;
    else if (added) toB += value.length;
    else {
      const within = inHunk(before.slice(fromA, toA), after.slice(fromB, toB));
      changes.push(
        ...within.map((c) => new Change(fromA + c.fromA, fromA + c.toA, fromB + c.fromB, fromB + c.toB)),
      );
      fromA = toA += value.length;
      fromB = toB += value.length;
    }
  }
  return changes;
}

function inHunk(before: string, after: string): readonly Change[] {
  if (before.length + after.length < SHORT_HUNK) return diff(before, after);
  return [new Change(0, before.length, 0, after.length)];
}
