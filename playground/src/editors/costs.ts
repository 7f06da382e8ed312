// The gutters that show what each source line costs.

import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { gutter, GutterMarker } from "@codemirror/view";
import type { LineCost } from "../api";

class Count extends GutterMarker {
  constructor(
    private readonly count: number,
    private readonly meaning: string,
  ) {
    super();
  }

  eq(other: Count): boolean {
    return other.count === this.count;
  }

  toDOM(): Node {
    const title = `${this.count} ${this.meaning}`;
    return Object.assign(document.createElement("span"), { textContent: String(this.count), title });
  }
}

export const showCosts = StateEffect.define<LineCost[]>();

function costGutter(name: "live_registers" | "float64_operations", meaning: string) {
  const counts = StateField.define<RangeSet<Count>>({
    create: () => RangeSet.empty,
    update(old, { effects, changes, newDoc }) {
      const costs = effects.find((each) => each.is(showCosts))?.value as LineCost[] | undefined;
      const shown = costs?.filter((each) => each[name] && each.line <= newDoc.lines);
      const markers = shown?.map((each) => new Count(each[name], meaning).range(newDoc.line(each.line).from));
      return markers ? RangeSet.of(markers, true) : old.map(changes);
    },
  });
  return [counts, gutter({ class: `cost ${name}`, markers: (view) => view.state.field(counts) })];
}

export const costGutters = [
  costGutter("live_registers", "registers are live"),
  costGutter("float64_operations", "float64 instructions"),
];
