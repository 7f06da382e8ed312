import { useState } from "preact/hooks";
import type { NpyArray } from "../arrays/npy";
import { ArrayView, bestView } from "../arrays/views";
import type { Outcome } from "../runs";
import { state, update, VIEWS, type Version, type View } from "../state";
import { Diagnostics } from "./Diagnostics";

function download(name: string, array: NpyArray): void {
  const href = URL.createObjectURL(new Blob([array.bytes]));
  Object.assign(document.createElement("a"), { href, download: `${name}.npy` }).click();
  URL.revokeObjectURL(href);
}

function Arrays({ arrays }: Pick<Outcome, "arrays">) {
  const [wanted, choose] = useState("");
  const [name, array] = arrays.find(([each]) => each === wanted) ?? arrays[0];
  const view = state.value.view === "auto" ? bestView(array) : state.value.view;
  return (
    <>
      <div class="row">
        <select aria-label="Array" value={name} onChange={(event) => choose(event.currentTarget.value)}>
          {arrays.map(([each]) => (
            <option value={each}>{each}</option>
          ))}
        </select>
        <span class="muted">
          {array.dtype ?? "shape"} ({array.shape.join(", ")})
        </span>
        <select
          class="end"
          aria-label="Show as"
          disabled={!array.dtype}
          value={view}
          onChange={(event) => update({ view: event.currentTarget.value as View })}
        >
          {VIEWS.slice(1).map((each) => (
            <option value={each}>{each}</option>
          ))}
        </select>
        <button onClick={() => download(name, array)}>Download</button>
      </div>
      <ArrayView name={name} array={array} view={view} />
    </>
  );
}

function mayEndSilently({ source, options }: Version): boolean {
  return /^\s+(assert|raise)\b/m.test(source) && !options.debug && !/debug\s*=\s*True/.test(source);
}

export function Results({ outcome: { build, arrays, stdout, problem } }: { outcome: Outcome }) {
  return (
    <>
      {problem && <Diagnostics diagnostics={problem.diagnostics} />}
      {!problem && mayEndSilently(build.version) && (
        <p class="muted">
          In a kernel, raise and a failed assert end the thread silently. Tick debug to see them.
        </p>
      )}
      {arrays.length > 0 && <Arrays arrays={arrays} />}
      {stdout && (
        <pre class="printed" tabIndex={0} role="log" aria-label="Printed output">
          {stdout}
        </pre>
      )}
      {!(problem || arrays.length || stdout) && (
        <p class="empty">The kernel wrote to no array, and printed nothing.</p>
      )}
    </>
  );
}
