// The service's routes, as far as the page uses them.

import { signal } from "@preact/signals";

export interface Place {
  message: string;
  file?: string | null;
  line?: number | null;
  column?: number | null;
  end_line?: number | null;
  end_column?: number | null;
}

export interface Diagnostic extends Place {
  code: string;
  severity: "error" | "warning";
  hint?: string | null;
  notes?: Place[];
}

export type Type = string | { kind: string; dtype?: Type; ndim?: number; items?: Type[] };

export interface Launch {
  entry: string;
  arguments: { name: string; type: Type; written: boolean }[];
  ufunc: { kind: string; layout: string; signature: string } | null;
}

export interface Compiled {
  id: string;
  signature: string;
  launch: Launch | null;
  resources: Record<string, number> | null;
  outputs: Record<string, string>;
  diagnostics: Diagnostic[];
}

export interface Occupancy {
  block: number;
  fraction: number;
  limited_by: string[];
  next_step: { registers: number; fraction: number } | null;
}

export interface Measured {
  occupancy: Occupancy | null;
  occupancy_by_block: Occupancy[];
}

export interface FoundKernel {
  kernel: string;
  signatures: unknown[];
}

export interface LineCost {
  file: string;
  line: number;
  ptx_ranges: [number, number][];
  sass_ranges: [number, number][];
  sass_instructions: number;
  live_registers: number;
  float64_operations: number;
}

export interface Lines {
  lines: LineCost[];
  ptx: string;
  sass: string;
  differs_from_plain_build: boolean;
  plain_build: { sass_instructions: number };
}

export interface Info {
  architectures: string[];
  default_arch: string;
}

/** Whatever went wrong, in the form of a compiler's diagnostics. */
export class Problem extends Error {
  constructor(
    readonly diagnostics: Diagnostic[],
    readonly stdout = "",
  ) {
    super(diagnostics[0].message);
  }

  static saying(code: string, message: string, hint?: string): Problem {
    return new Problem([{ code, severity: "error", message, hint }]);
  }

  static from(error: unknown): Problem {
    return error instanceof Problem ? error : Problem.saying("page", String(error));
  }
}

const STORED_KEY = "ptxd.key";
export const key = signal(sessionStorage.getItem(STORED_KEY) ?? "");
export const isKeyWanted = signal(false);

export function useKey(given: string): void {
  sessionStorage.setItem(STORED_KEY, given);
  isKeyWanted.value = false;
  key.value = given;
}

/** Relative to the page, so that a proxy may serve it all under a prefix. */
export function urlOf(path: string): string {
  return new URL(path, document.baseURI).href;
}

export async function request(path: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  if (key.peek()) headers.set("Authorization", `Bearer ${key.peek()}`);
  const reply = await fetch(urlOf(path), { ...init, headers }).catch(() => {
    throw Problem.saying("unreachable", "the service does not answer", "check that it is running");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) isKeyWanted.value = true;
  const problem = await reply.json().catch(() => ({}));
  if (problem.diagnostics?.length) throw new Problem(problem.diagnostics, problem.stdout);
  const detail = problem.detail ?? `the service answers ${reply.status}`;
  throw Problem.saying(problem.code ?? "http", detail, problem.hint);
}

export async function get<Reply>(path: string, signal: AbortSignal): Promise<Reply> {
  return (await request(path, { signal })).json();
}

export async function post<Reply>(path: string, body: object, signal: AbortSignal): Promise<Reply> {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body), signal })).json();
}
