// What the source editor and the listings share.

import { defaultKeymap } from "@codemirror/commands";
import { syntaxHighlighting } from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField, type Extension } from "@codemirror/state";
import { Decoration, drawSelection, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { computed } from "@preact/signals";
import { cursorLine, pointedLine } from "../state";

export const litLine = computed(() => pointedLine.value ?? cursorLine.value);

const lit = Decoration.line({ class: "lit" });
const light = StateEffect.define<number[]>();
const litRows = StateField.define({
  create: () => Decoration.none,
  update(old, { effects, changes, newDoc }) {
    const rows = effects.findLast((each) => each.is(light))?.value as number[] | undefined;
    const present = rows?.filter((row) => row <= newDoc.lines);
    return present
      ? Decoration.set(present.map((row) => lit.range(newDoc.line(row).from)))
      : old.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Rows count from 1, in order. */
export function lightRows(view: EditorView, rows: number[], mustShow: boolean): void {
  const effects: StateEffect<unknown>[] = [light.of(rows)];
  // Not while an update is under way, which may be what has moved the cursor.
  queueMicrotask(() => {
    view.dispatch({ effects });
    const blocks = rows
      .filter((row) => row <= view.state.doc.lines)
      .map((row) => view.lineBlockAt(view.state.doc.line(row).from));
    const { scrollTop, clientHeight } = view.scrollDOM;
    const isSeen = blocks.some(({ top, bottom }) => top >= scrollTop && bottom <= scrollTop + clientHeight);
    // The editor's own way would scroll the page too.
    if (mustShow && blocks.length && !isSeen) view.scrollDOM.scrollTop = blocks[0].top - clientHeight / 4;
  });
}

export function isUsersOwn(view: EditorView): boolean {
  return view.dom.matches(":hover") || (view.hasFocus && pointedLine.peek() === null);
}

/** `sourceLine` gives the source line of one of the editor's rows. */
export function basics(label: string, sourceLine: (row: number) => number | undefined): Extension {
  return [
    EditorView.cspNonce.of(document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": label }),
    lineNumbers(),
    drawSelection(),
    highlightSelectionMatches({ minSelectionLength: 2 }),
    syntaxHighlighting(classHighlighter),
    keymap.of([...defaultKeymap.filter((each) => each.key !== "Mod-Enter"), ...searchKeymap]),
    litRows,
    EditorView.domEventHandlers({
      mousemove(event, view) {
        const height = event.clientY - view.documentTop;
        const block = view.lineBlockAtHeight(height);
        const row = height <= block.bottom ? view.state.doc.lineAt(block.from).number : 0;
        pointedLine.value = (row && sourceLine(row)) || null;
      },
      mouseleave: () => void (pointedLine.value = null),
    }),
    EditorView.updateListener.of(({ selectionSet, state }) => {
      if (!selectionSet) return;
      pointedLine.value = null;
      cursorLine.value = sourceLine(state.doc.lineAt(state.selection.main.head).number) ?? null;
    }),
  ];
}
