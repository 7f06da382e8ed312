import { python } from "@codemirror/lang-python";
import { StreamLanguage } from "@codemirror/language";
import { unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { effect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Listing } from "../listings";
import { changesBetween } from "./changes";
import { basics, isUsersOwn, lightRows, litLine } from "./common";

// PTX, SASS and both IRs are alike enough: an operation, then registers and numbers.
const TOKENS: [RegExp, string][] = [
  [/^(\/\/|#|; \w|--[A-Z]).*|^\/\*.*?\*\//, "comment"],
  [/^"[^"]*"/, "string"],
  [/^(\$L|\.L_)\w+|^block\d+|^[\w$.]+:$/, "labelName"],
  [/^%[\w.]+|^U?[RP](\d+|Z|T)\b/, "propertyName"],
  [/^-?\d[\w.+]*/, "number"],
  [/^\.\w+/, "typeName"],
];

const assembly = StreamLanguage.define({
  startState: () => ({ hasOperation: false }),
  token(stream, row) {
    if (stream.sol()) row.hasOperation = false;
    const found = TOKENS.find(([pattern]) => stream.match(pattern));
    if (found) return found[1];
    if (!stream.match(/^[A-Za-z_][\w$]*/)) return (stream.next(), null);
    const isOperation = !row.hasOperation;
    row.hasOperation = true;
    return isOperation ? "keyword" : null;
  },
});

interface Props {
  label: string;
  listing: Listing;
  /** The pinned version's text, to show the differences from. */
  original?: string;
  isPython: boolean;
}

export function ListingView({ label, listing, original, isPython }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const origins = useRef(listing.origins);
  origins.current = listing.origins;

  useEffect(() => {
    const made = (view.current = new EditorView({
      parent: holder.current!,
      extensions: basics(label, () => undefined),
    }));
    return () => made.destroy();
  }, []);
  useEffect(() => {
    const { scrollTop } = view.current!.scrollDOM;
    const extensions = [
      basics(label, (row) => origins.current[row - 1]),
      EditorState.readOnly.of(true),
      // A telephone would bring up its keyboard.
      EditorView.contentAttributes.of({ inputmode: "none" }),
      isPython ? python() : assembly,
      original === undefined
        ? []
        : unifiedMergeView({
            original,
            mergeControls: false,
            diffConfig: { override: changesBetween },
          }),
    ];
    view.current!.setState(EditorState.create({ doc: listing.text, extensions }));
    view.current!.scrollDOM.scrollTop = scrollTop;
  }, [listing.text, original]);
  useEffect(
    () =>
      effect(() => {
        const line = litLine.value;
        const rows = listing.origins.flatMap((origin, at) => (origin === line ? [at + 1] : []));
        lightRows(view.current!, rows, !isUsersOwn(view.current!));
      }),
    [listing, original],
  );
  return <div class="editor" ref={holder} />;
}
