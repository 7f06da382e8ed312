// Turns the run panel's inputs into a request, and its reply into arrays.

import { signal } from "@preact/signals";
import { strFromU8, unzipSync } from "fflate";
import { Problem, request, type Launch, type Type } from "./api";
import { elementsOf, type Generated } from "./arrays/fills";
import { codeOf, NpyArray, sizeOf, writeNpy } from "./arrays/npy";
import type { Build } from "./builds";
import { jsonOf } from "./scalars";
import { defaultBlock, defaultGrid, dimensionsOf } from "./sizes";
import { parseSizes, state, type Input } from "./state";

const MOST_ELEMENTS = 1 << 26;
const STDOUT = "stdout.txt";

export type Parameter = Launch["arguments"][number];
/** Text is in the API's own form for an argument. */
export type Argument = string | Generated | File;

export interface RunRequest {
  fields: Record<string, unknown>;
  args: [name: string, Argument][];
}

/** All that a run is given besides its kernel. */
type Inputs = unknown[];

export interface Outcome {
  build: Build;
  inputs: Inputs;
  arrays: [name: string, NpyArray][];
  stdout: string;
  timing?: { milliseconds: number; target: string };
  problem?: Problem;
}

/** By parameter name. A link cannot hold them. */
export const files = signal(new Map<string, File>());
export const outcome = signal<Outcome | null>(null);
export const running = signal<AbortController | null>(null);

/** Those that the user must give: the service makes a ufunc's outputs. */
export function parametersOf({ arguments: all, ufunc }: Launch): Parameter[] {
  if (!ufunc) return all;
  return all.slice(0, ufunc.kind === "reduce" ? 1 : ufunc.layout.split("->")[0].split("(").length - 1);
}

export function arrayType(type: Type): { dtype?: Type; ndim?: number } | null {
  return typeof type !== "string" && type.kind === "array" ? type : null;
}

export function inputOf({ name, type, written }: Parameter): Input {
  const { inputs } = state.value;
  if (Object.hasOwn(inputs, name)) return inputs[name];
  const array = arrayType(type);
  if (!array) return { fill: "zeros", text: defaultValue(type) };
  const text = Array(array.ndim).fill(array.ndim === 1 ? 1024 : array.ndim === 2 ? 32 : 8);
  return { fill: written || !codeOf(array.dtype) ? "zeros" : "range", text: text.join(", ") };
}

function defaultValue(type: Type): string {
  if (typeof type === "string") return { none: "null", bool: "true" }[type] ?? "1";
  return type.items ? `[${type.items.map(defaultValue).join(", ")}]` : "";
}

function sizes(text: string, what: string): number[] {
  const parsed = parseSizes(text);
  if (parsed) return parsed;
  throw Problem.saying("input", `${what} is \`${text}\``, "write whole numbers, with commas between them");
}

function argumentOf(parameter: Parameter, position: number): Argument {
  const [{ name, type }, { fill, text }] = [parameter, inputOf(parameter)];
  const array = arrayType(type);
  if (!array) {
    if (!text.trim()) throw Problem.saying("input", `\`${name}\` has no value`, "write one, as JSON");
    return jsonOf(text);
  }
  if (fill === "file") {
    const file = files.peek().get(name);
    if (!file)
      throw Problem.saying("input", `\`${name}\` has no file`, "choose a .npy file; a link cannot hold one");
    return file;
  }
  const shape = sizes(text, `the shape of \`${name}\``);
  if (sizeOf(shape) > MOST_ELEMENTS) {
    const message = `\`${name}\` would have more than ${MOST_ELEMENTS.toLocaleString("en")} elements`;
    throw Problem.saying(
      "input",
      message,
      "use a smaller shape here, and the Python client for large arrays",
    );
  }
  if (fill === "zeros" || !codeOf(array.dtype)) return JSON.stringify({ shape, dtype: array.dtype });
  return { fill, dtype: array.dtype as string, shape, seed: position };
}

export function launchSizes(build: Build): Record<"grid" | "block" | "sharedBytes", string> {
  const { grid, block, sharedBytes } = state.value;
  const arrays = parametersOf(build.compiled.launch!).filter((each) => arrayType(each.type));
  const shapes = arrays.map((each) => inputOf(each).text);
  const dimensions = dimensionsOf(build);
  const threads = block.trim() || defaultBlock(dimensions);
  return { grid: grid.trim() || defaultGrid(dimensions, threads, shapes), block: threads, sharedBytes };
}

function inputsNow(): Inputs {
  const { grid, block, sharedBytes, inputs } = state.value;
  return [grid, block, sharedBytes, JSON.stringify(inputs), files.value];
}

export function isOutdated({ build, inputs }: Outcome): boolean {
  return build.version !== state.value.version || inputsNow().some((each, at) => each !== inputs[at]);
}

/** Throws a `Problem` for an input that cannot be read. */
export function requestOf(build: Build): RunRequest {
  const { fields, compiled } = build;
  const { grid, block, sharedBytes } = launchSizes(build);
  const launch = compiled.launch!;
  const size = launch.ufunc
    ? { signature: fields.signature ?? launch.ufunc.signature }
    : {
        grid: sizes(grid, "the grid"),
        block: sizes(block, "the block"),
        shared_bytes: sizes(sharedBytes, "the shared memory")[0] || undefined,
      };
  const args = parametersOf(launch).map((each, at): [string, Argument] => [each.name, argumentOf(each, at)]);
  return { fields: { ...fields, ...size }, args };
}

export async function run(build: Build): Promise<void> {
  running.peek()?.abort();
  const own = (running.value = new AbortController());
  const inputs = inputsNow();
  let result: Outcome;
  try {
    result = { build, inputs, ...(await send(requestOf(build), own.signal)) };
  } catch (error) {
    const problem = Problem.from(error);
    result = { build, inputs, arrays: [], stdout: problem.stdout, problem };
  }
  if (!own.signal.aborted) [outcome.value, running.value] = [result, null];
}

/** To leave ends the kernel too. */
export function stop(): void {
  running.peek()?.abort();
  running.value = null;
}

async function partOf(argument: Argument): Promise<string | Blob> {
  if (typeof argument === "string") return argument;
  if (!(argument instanceof File))
    return writeNpy(codeOf(argument.dtype)!, argument.shape, elementsOf(argument));
  // A browser refuses to read a file that was saved again after it was chosen.
  const bytes = await argument.arrayBuffer().catch(() => {
    throw Problem.saying("input", `\`${argument.name}\` has changed or is gone`, "choose the file again");
  });
  return new File([bytes], argument.name);
}

async function send(
  { fields, args }: RunRequest,
  signal: AbortSignal,
): Promise<Omit<Outcome, "build" | "inputs">> {
  const body = new FormData();
  body.append("json", JSON.stringify(fields));
  for (const [name, each] of args) {
    body.append(`args.${name}`, await partOf(each));
  }
  const reply = await request("v1/run", {
    method: "POST",
    headers: { Accept: "application/x-npz" },
    body,
    signal,
  });
  const { [STDOUT]: stdout, ...members } = unzipSync(new Uint8Array(await reply.arrayBuffer()));
  return {
    arrays: Object.entries(members).map(([name, bytes]) => [name.replace(/\.npy$/, ""), new NpyArray(bytes)]),
    stdout: stdout ? strFromU8(stdout) : "",
    timing: {
      milliseconds: Number(reply.headers.get("Ptxd-Kernel-Ms")),
      target: reply.headers.get("Ptxd-Target")!,
    },
  };
}
