// Values as people type them in Python, in the JSON that the API takes.

const NUMBER = String.raw`(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?`;
const COMPLEX = new RegExp(`^\\(?(?:([+-]?${NUMBER})(?=[+-]))?([+-]?${NUMBER})j\\)?$`, "i");
// A string is matched too, so that it is left alone.
const TOKEN = new RegExp(
  String.raw`"(?:\\.|[^"\\])*"|(?<![\w.])[+-]?${NUMBER}(?![\w.])|\b(?:True|False|None)\b`,
  "gi",
);
const WORDS: Record<string, string> = { true: "true", false: "false", none: "null" };

/** As text throughout, since JavaScript would round a long integer. */
function token(text: string): string {
  if (text.startsWith('"')) return text;
  const number = text
    .replace(/^\+|_/g, "")
    .replace(/^(-?)\./, "$10.")
    .replace(/\.(?!\d)/, ".0");
  return WORDS[text.toLowerCase()] ?? number;
}

export function jsonOf(typed: string): string {
  const parts = typed.replace(/\s/g, "").match(COMPLEX);
  if (parts) return `{"real": ${token(parts[1] ?? "0")}, "imag": ${token(parts[2])}}`;
  return typed
    .trim()
    .replace(/^\((.*?),?\s*\)$/, "[$1]")
    .replace(TOKEN, token);
}
