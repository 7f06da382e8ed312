import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { lintKeymap, setDiagnostics, type Diagnostic as Underline } from "@codemirror/lint";
import { Compartment, type Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { computed, effect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Diagnostic, Place } from "../api";
import { chosenKernel, current } from "../builds";
import { outcome } from "../runs";
import { EMPTY, FILENAME, state, update, updateVersion } from "../state";
import { basics, isUsersOwn, lightRows, litLine } from "./common";
import { costGutters, showCosts } from "./costs";

const source = computed(() => state.value.version.source);
const undoing = new Compartment();
// The editor wants a time, after which Tab indents again.
const UNTIL_ANOTHER_KEY_MS = 1e9;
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

/** A pasted program that lacks the kernel is another program, which the old settings do not fit. */
function take(text: string, isPasted: boolean): void {
  const { version } = state.peek();
  const kernel = chosenKernel(version, current.found.peek())?.kernel ?? current.build.peek()?.fields.kernel;
  if (!isPasted || !kernel || text.split(/[^\p{ID_Continue}]+/u).includes(String(kernel)))
    return updateVersion({ source: text });
  const { grid, block, sharedBytes, inputs, view } = EMPTY;
  update({
    grid,
    block,
    sharedBytes,
    inputs,
    view,
    version: { ...version, source: text, kernel: "", signature: "" },
  });
}

function follow(view: EditorView): (() => void)[] {
  const later = (work: () => void) => queueMicrotask(work);
  return [
    effect(() => {
      const insert = source.value;
      later(() => {
        if (insert !== source.peek() || insert === view.state.doc.toString()) return;
        view.dispatch({
          changes: { from: 0, to: view.state.doc.length, insert },
          effects: [showCosts.of([]), undoing.reconfigure([])],
        });
        // Undo must not bring back a source without its inputs. The browser's Back does both.
        view.dispatch({ effects: undoing.reconfigure(history()) });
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
        [
          undoing.of(history()),
          python(),
          indentUnit.of("    "),
          indentOnInput(),
          bracketMatching(),
          closeBrackets(),
        ],
        // Someone who tabs through the page passes the editor, until they click or type in it.
        EditorView.domEventObservers({
          focus: (_, view) => view.setTabFocusMode(UNTIL_ANOTHER_KEY_MS),
          mouseup: (_, view) => view.setTabFocusMode(false),
        }),
        EditorView.updateListener.of(({ docChanged, state: { doc }, transactions }) => {
          if (!docChanged || doc.toString() === source.peek()) return;
          take(
            doc.toString(),
            transactions.some((each) => each.isUserEvent("input.paste")),
          );
        }),
      ],
    }));
    const stops = follow(view);
    return () => [...stops, () => view.destroy()].forEach((stop) => stop());
  }, []);
  return <div class="editor" ref={holder} />;
}
