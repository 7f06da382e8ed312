// Compiles a version as it changes. A reply for an older version is dropped.

import { computed, effect, signal, type ReadonlySignal } from "@preact/signals";
import { get, key, post, Problem } from "./api";
import type { Compiled, Diagnostic, FoundKernel, Info, Lines, Measured } from "./api";
import { sizeOf } from "./arrays/npy";
import { FILENAME, parseSizes, state, type Version } from "./state";

const TYPING_MS = 250;
// The disassembler takes a second, so it waits until the typing has really stopped.
const SETTLING_MS = 250;

export interface Build {
  version: Version;
  /** The fields that name the kernel in a request. */
  fields: Record<string, unknown>;
  compiled: Compiled;
  measured?: Measured;
  lines?: Lines;
  /** Why there are no `lines`. */
  noLines?: string;
}

export class Builder {
  /** The last that succeeded. */
  readonly build = signal<Build | null>(null);
  readonly found = signal<FoundKernel[]>([]);
  /** With the source that they are about. */
  readonly said = signal({ source: "", diagnostics: [] as Diagnostic[] });
  readonly isBusy = signal(true);
  readonly isCurrent = computed(
    () => !!this.version.value && this.build.value?.version === this.version.value,
  );
  private readonly attempts = signal(0);

  constructor(private readonly version: ReadonlySignal<Version | null>) {
    effect(() => {
      const [wanted] = [version.value, key.value, this.attempts.value];
      if (!wanted) return void (this.build.value = null);
      const stale = new AbortController();
      this.isBusy.value = true;
      void this.compile(wanted, stale.signal);
      return () => stale.abort();
    });
    const fields = computed(() => this.build.value?.fields);
    effect(() => {
      const stale = new AbortController();
      if (fields.value) void this.measure(fields.value, JSON.parse(launchSize.value), stale.signal);
      return () => stale.abort();
    });
  }

  retry(): void {
    this.attempts.value++;
  }

  private async compile(version: Version, stale: AbortSignal): Promise<void> {
    const { source } = version;
    try {
      await pause(this.said.peek().source ? TYPING_MS : 0, stale);
      info.value ??= await get<Info>("v1/info", stale);
      const survey = { source, filename: FILENAME, kernels: [] };
      const { found } = await post<{ found: FoundKernel[] }>("v1/resources", survey, stale);
      stale.throwIfAborted();
      this.found.value = found;
      const fields = fieldsOf(version, found);
      const outputs = ["ptx", "llvm", "ir", "cfg", "types"];
      const compiled = await post<Compiled>(
        "v1/compile",
        { ...fields, arch: archOf(version), outputs },
        stale,
      );
      stale.throwIfAborted();
      this.build.value = { version, fields, compiled };
      this.said.value = { source, diagnostics: compiled.diagnostics };
    } catch (error) {
      if (stale.aborted) return;
      this.said.value = { source, diagnostics: Problem.from(error).diagnostics };
      this.isBusy.value = false;
      return;
    }
    await this.add(stale, async ({ compiled }) => {
      await pause(SETTLING_MS, stale);
      return get<Lines>(`v1/artifacts/${compiled.id}/lines`, stale).then(
        (lines) => ({ lines }),
        (error) => ({ noLines: Problem.from(error).message }),
      );
    });
    if (!stale.aborted) this.isBusy.value = false;
  }

  private measure(fields: object, size: object, stale: AbortSignal): Promise<void> {
    return this.add(stale, async ({ version }) => {
      const body = { ...fields, ...size, arch: archOf(version), by_block: true };
      return { measured: (await post<{ results: Measured[] }>("v1/resources", body, stale)).results[0] };
    });
  }

  /** A part that fails is left out: the code has compiled, and the next change asks again. */
  private async add(stale: AbortSignal, fetch: (build: Build) => Promise<Partial<Build>>): Promise<void> {
    const part = await fetch(this.build.peek()!).catch(() => ({}));
    if (!stale.aborted) this.build.value = { ...this.build.peek()!, ...part };
  }
}

export const info = signal<Info | null>(null);

export function archOf(version: Version): string | undefined {
  return version.arch || info.peek()?.default_arch;
}

export function isNested({ kernel }: FoundKernel): boolean {
  return kernel.includes("<locals>");
}

export function chosenKernel(version: Version, found: FoundKernel[]): FoundKernel | undefined {
  const usable = found.filter((each) => !isNested(each));
  const named = usable.find((each) => each.kernel === version.kernel);
  return named ?? usable.find((each) => each.signatures.length) ?? usable[0];
}

function fieldsOf(version: Version, found: FoundKernel[]): Record<string, unknown> {
  const chosen = chosenKernel(version, found);
  const declared = chosen && chosen.signatures.length > 1 ? chosen.signatures[0] : undefined;
  return {
    source: version.source,
    filename: FILENAME,
    kernel: chosen?.kernel,
    signature: version.signature.trim() || declared,
    options: Object.keys(version.options).length ? version.options : undefined,
  };
}

function pause(milliseconds: number, stale: AbortSignal): Promise<void> {
  return new Promise((resume, stop) => setTimeout(() => (stale.aborted ? stop() : resume()), milliseconds));
}

/** As text, so that it changes only when its numbers do. */
const launchSize = computed(() => {
  const block = parseSizes(state.value.block) ?? [];
  const threads = sizeOf(block);
  const isPossible = block.length > 0 && threads >= 1 && threads <= 1024;
  const shared = parseSizes(state.value.sharedBytes)?.[0];
  return JSON.stringify({ block: isPossible ? threads : undefined, shared_bytes: shared });
});

export const current = new Builder(computed(() => state.value.version));
export const pinned = new Builder(computed(() => state.value.pinned));
