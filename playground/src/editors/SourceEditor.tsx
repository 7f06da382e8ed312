import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { lintKeymap, setDiagnostics, type Diagnostic as Underline } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { computed, effect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Diagnostic, Place } from "../api";
import { current } from "../builds";
import { outcome } from "../runs";
import { FILENAME, state, updateVersion } from "../state";
import { basics, isUsersOwn, lightRows, litLine } from "./common";
import { costGutters, showCosts } from "./costs";

const source = computed(() => state.value.version.source);
let editor: EditorView | undefined;

export function isInSource(place: Place): boolean {
  return place.file === FILENAME && !!place.line;
}

export function goTo(place: Place): void {
  editor?.dispatch({
    selection: { anchor: offset(editor.state.doc, place.line!, place.column) },
    scrollIntoView: true,
  });
  editor?.focus();
}

/** The service counts characters from 1, and the editor UTF-16 units from 0. */
function offset(doc: Text, line: number, column?: number | null): number {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  return from + [...text].slice(0, (column ?? 1) - 1).join("").length;
}

function underlines(doc: Text, diagnostic: Diagnostic): Underline[] {
  const { code, severity, message, hint, notes = [] } = diagnostic;
  const said = { ...diagnostic, message: hint ? `${message}\nhint: ${hint}` : message };
  return [said, ...notes].filter(isInSource).map((each) => {
    const from = offset(doc, each.line!, each.column);
    const to = Math.max(from, offset(doc, each.end_line ?? each.line!, each.end_column ?? Infinity));
    return { from, to, severity: each === said ? severity : "info", source: code, message: each.message };
  });
}

function follow(view: EditorView): (() => void)[] {
  const later = (work: () => void) => queueMicrotask(work);
  return [
    effect(() => {
      const insert = source.value;
      later(() => {
        if (insert !== source.peek() || insert === view.state.doc.toString()) return;
        view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, effects: showCosts.of([]) });
        view.scrollDOM.scrollTop = 0;
      });
    }),
    effect(() => {
      const { source: about, diagnostics } = current.said.value;
      const failed = outcome.value?.build.version.source === about ? outcome.value.problem : undefined;
      const all = [...diagnostics, ...(failed?.diagnostics ?? [])];
      later(() => {
        if (about !== view.state.doc.toString()) return;
        view.dispatch(
          setDiagnostics(
            view.state,
            all.flatMap((each) => underlines(view.state.doc, each)),
          ),
        );
      });
    }),
    effect(() => {
      const [build, isCurrent, isBusy] = [current.build.value, current.isCurrent.value, current.isBusy.value];
      const costs = isCurrent ? build?.lines?.lines.filter((each) => each.file === FILENAME) : undefined;
      // While the next ones are on their way, the old counts move with the text.
      if (costs || !isBusy) later(() => view.dispatch({ effects: showCosts.of(costs ?? []) }));
    }),
    effect(() => lightRows(view, litLine.value ? [litLine.value] : [], !isUsersOwn(view))),
  ];
}

export function SourceEditor() {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const view = (editor = new EditorView({
      parent: holder.current!,
      doc: source.peek(),
      extensions: [
        keymap.of([...closeBracketsKeymap, ...historyKeymap, ...lintKeymap, indentWithTab]),
        basics("Python source", (row) => row),
        costGutters,
        [history(), python(), indentUnit.of("    "), indentOnInput(), bracketMatching(), closeBrackets()],
        EditorView.updateListener.of(({ docChanged, state: { doc } }) => {
          if (docChanged && doc.toString() !== source.peek()) updateVersion({ source: doc.toString() });
        }),
      ],
    }));
    const stops = follow(view);
    return () => [...stops, () => view.destroy()].forEach((stop) => stop());
  }, []);
  return <div class="editor" ref={holder} />;
}
