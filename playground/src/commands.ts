// A request as a shell command, and as a Python program. Neither ever holds the key.

import { key, urlOf } from "./api";
import { elementsOf, numpyExpression, type Generated } from "./arrays/fills";
import { sizeOf } from "./arrays/npy";
import { archOf, type Build } from "./builds";
import type { Argument, RunRequest } from "./runs";

// A shell takes no longer argument than about a hundred kilobytes.
const MOST_INLINE_ELEMENTS = 1024;

export interface Commands {
  curl: string;
  python: string;
}

export function compileCommands({ fields, version }: Build, output: string): Commands {
  const body = { ...fields, arch: archOf(version), outputs: [output] };
  return {
    curl: curl("v1/compile", ["-H 'Content-Type: application/json'", "--data-binary @-"], body),
    python: python([], "compile", body, [], `print(reply["outputs"][${literal(output)}])`),
  };
}

export function runCommands({ fields, args }: RunRequest): Commands {
  const preparations: string[] = [];
  const parts = args.map(([name, each], at) => {
    if (typeof each === "string") return `--form-string ${quoted(`args.${name}=${each}`)}`;
    if (!(each instanceof File) && fitsInline(each))
      return `--form-string ${quoted(`args.${name}=${asJson(each)}`)}`;
    const path = each instanceof File ? each.name : `ptxd-input-${at}.npy`;
    if (!(each instanceof File)) {
      const program = `import numpy as np; np.save("${path}", ${numpyExpression(each)})`;
      preparations.push(`python3 -c ${quoted(program)}\n`);
    }
    return `-F ${quoted(`args.${name}=@"./${path.replace(/["\\]/g, "\\$&")}"`)}`;
  });
  const values = args.map(([name, each]) => `        ${literal(name)}: ${pythonArgument(each)},`);
  const report = 'print(reply["stdout"], end="")\nprint(reply["arrays"])';
  return {
    curl: preparations.join("") + curl("v1/run", [...parts, "-F 'json=<-'"], fields),
    python: python(
      ["import json", "", "import numpy as np"],
      "run",
      fields,
      ["    args={", ...values, "    },"],
      report,
    ),
  };
}

/** JSON would not wrap an integer as NumPy does. */
function fitsInline({ dtype, shape }: Generated): boolean {
  return sizeOf(shape) <= (dtype.endsWith("int8") ? 128 : MOST_INLINE_ELEMENTS);
}

function asJson(array: Generated): string {
  const data = Array.from({ length: sizeOf(array.shape) }, elementsOf(array));
  return JSON.stringify({
    dtype: array.dtype,
    shape: array.shape,
    data: array.dtype === "bool" ? data.map(Boolean) : data,
  });
}

function curl(path: string, options: string[], body: object): string {
  const access = key.peek() ? ['-H "Authorization: Bearer $PTXD_API_KEY"'] : [];
  const command = [`curl -sS --fail-with-body ${quoted(urlOf(path))}`, ...access, ...options].join(" \\\n  ");
  // No row of JSON can be the closing word, and the quotes keep the shell from expanding any.
  return `${command} <<'JSON'\n${printable(JSON.stringify(body, null, 2))}\nJSON\n`;
}

function quoted(text: string): string {
  return `'${text.replace(/[\0-\x1f\x7f-\x9f]/g, " ").replaceAll("'", `'\\''`)}'`;
}

/** JSON leaves these as they are, and a terminal would act on them. */
function printable(json: string): string {
  return json.replace(/[\x7f-\x9f]/g, (each) => `\\u00${each.charCodeAt(0).toString(16)}`);
}

function python(
  imports: string[],
  method: string,
  body: Record<string, unknown>,
  more: string[],
  report: string,
) {
  const { source, ...fields } = body;
  const rows = (source as string).split("\n").map((row) => literal(row).slice(1, -1));
  const given = Object.entries(fields).filter(([, each]) => each !== undefined);
  return [
    ...imports,
    "import ptxd",
    "",
    `SOURCE = """\\\n${rows.join("\n")}"""`,
    "",
    ...(key.peek() ? ["# The client reads its key from PTXD_API_KEY."] : []),
    `reply = ptxd.Client(${literal(urlOf(".").replace(/\/$/, ""))}).${method}(`,
    "    SOURCE,",
    ...given.map(([name, each]) => `    ${name}=${literal(each)},`),
    ...more,
    ")",
    `${report}\n`,
  ].join("\n");
}

function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (value === null || typeof value === "boolean") return value === null ? "None" : value ? "True" : "False";
  if (typeof value !== "object") return printable(JSON.stringify(value));
  const items = Object.entries(value).map(([name, each]) => `${literal(name)}: ${literal(each)}`);
  return `{${items.join(", ")}}`;
}

function pythonArgument(argument: Argument): string {
  if (argument instanceof File) return `np.load(${literal(argument.name)})`;
  if (typeof argument !== "string") return numpyExpression(argument);
  try {
    const value = JSON.parse(argument);
    // As they were typed, since JavaScript would round a long integer.
    if (typeof value === "number") return argument;
    if (value?.shape && !value.data) return literal(value);
    const parsed = `json.loads(${literal(argument)})`;
    return argument.startsWith("{") ? parsed : `{"value": ${parsed}}`;
  } catch {
    return literal({ value: argument });
  }
}
