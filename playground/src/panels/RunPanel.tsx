import { effect, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { codeOf, shapeOf } from "../arrays/npy";
import { current } from "../builds";
import { runCommands } from "../commands";
import {
  arrayType,
  files,
  inputOf,
  isOutdated,
  launchSizes,
  outcome,
  parametersOf,
  requestOf,
  run,
  running,
  stop,
} from "../runs";
import type { Parameter } from "../runs";
import { FILLS, state, update, type Fill, type Input, type Version } from "../state";
import { CopyButtons } from "./dialogs";
import { Results } from "./Results";

/** The version that the user asked to run before it had compiled. No other version may run in its place. */
const awaited = signal<Version | null>(null);

export function runWhenCompiled(): void {
  awaited.value = state.peek().version;
}

effect(() => {
  const [version, build] = [awaited.value, current.build.value];
  const isReady = build?.version === version && !!build?.compiled.launch;
  if (!version || (!isReady && current.isBusy.value && version === state.value.version)) return;
  awaited.value = null;
  if (isReady) void run(build);
});

interface FieldProps {
  label: string;
  value: string;
  placeholder?: string;
  set: (text: string) => void;
}

function Field({ label, value, placeholder, set }: FieldProps) {
  return (
    <input
      class="code"
      aria-label={label}
      spellcheck={false}
      value={value}
      placeholder={placeholder}
      onInput={(event) => set(event.currentTarget.value)}
    />
  );
}

function ArgumentRow({ parameter }: { parameter: Parameter }) {
  const [{ name, type }, input] = [parameter, inputOf(parameter)];
  const array = arrayType(type);
  const set = (changes: Partial<Input>) =>
    update({ inputs: { ...state.value.inputs, [name]: { ...input, ...changes } } });
  const element = array ? array.dtype! : type;
  const fills = FILLS.filter((each) => codeOf(element) || each === "zeros" || each === "file");
  function keep(file: File | undefined): void {
    const others = [...files.value].filter(([each]) => each !== name);
    files.value = new Map(file ? [...others, [name, file]] : others);
  }
  async function choose(file: File | undefined): Promise<void> {
    keep(file);
    // The default grid follows the shape.
    const shape = file && shapeOf(await file.slice(0, 1 << 16).text());
    if (shape && files.peek().get(name) === file) set({ text: shape.join(", ") });
  }
  // A new chooser is empty, so no file may outlive its own.
  useEffect(() => () => void (files.peek().has(name) && keep(undefined)), [!array]);
  function refill(fill: Fill): void {
    keep(undefined);
    set({ fill });
  }
  return (
    <>
      <span class="name" title={name}>
        {name}
      </span>
      {array ? (
        <select
          aria-label={`Fill of ${name}`}
          value={input.fill}
          onChange={(event) => refill(event.currentTarget.value as Fill)}
        >
          {fills.map((each) => (
            <option value={each}>{each === "file" ? ".npy file" : each}</option>
          ))}
        </select>
      ) : (
        <span class="muted">{typeof element === "string" ? element : element.kind.replace("_", " ")}</span>
      )}
      {array && input.fill === "file" ? (
        <input
          type="file"
          accept=".npy"
          aria-label={`File for ${name}`}
          onChange={(event) => choose(event.currentTarget.files?.[0])}
        />
      ) : (
        <Field
          label={`${array ? "Shape" : "Value"} of ${name}`}
          value={input.text}
          set={(text) => set({ text })}
        />
      )}
    </>
  );
}

const SIZES = [
  ["grid", "Grid", "blocks"],
  ["block", "Block", "threads"],
  ["sharedBytes", "Shared", "bytes"],
] as const;

export function RunPanel() {
  const [build, isCurrent, result] = [current.build.value, current.isCurrent.value, outcome.value];
  const launch = build?.compiled.launch;
  const sizes = launch && launchSizes(build);
  const isWaiting = !!(running.value || awaited.value);
  const { milliseconds = 0, target = "" } = result?.timing ?? {};
  const staleness = result && isOutdated(result) ? "stale" : "";
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    runWhenCompiled();
  }
  return (
    <section class="panel run" aria-label="Run">
      <header>
        <button
          class="primary"
          form="inputs"
          disabled={!isCurrent && !current.isBusy.value}
          title="Ctrl+Enter"
        >
          Run
        </button>
        {running.value && <button onClick={stop}>Stop</button>}
        <span role="status" class={`muted ${isWaiting ? "" : staleness}`}>
          {isWaiting
            ? "Running…"
            : target && `${Number(milliseconds.toPrecision(3))} ms on the ${target.toUpperCase()}`}
        </span>
        <span class="end" />
        <CopyButtons commands={build && launch && isCurrent ? () => runCommands(requestOf(build)) : null} />
      </header>
      <div class="body">
        <form id="inputs" onSubmit={submit}>
          {!launch?.ufunc &&
            SIZES.map(([name, label, unit]) => (
              <>
                <span>{label}</span>
                <span class="muted">{unit}</span>
                <Field
                  label={label}
                  value={state.value[name]}
                  placeholder={sizes?.[name]}
                  set={(text) => update({ [name]: text })}
                />
              </>
            ))}
          {launch && parametersOf(launch).map((each) => <ArgumentRow key={each.name} parameter={each} />)}
        </form>
        <div class={`results ${isWaiting ? "stale" : staleness}`}>
          {result ? <Results outcome={result} /> : <p class="empty">Press Run, or Ctrl+Enter.</p>}
        </div>
      </div>
    </section>
  );
}
