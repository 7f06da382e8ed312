import { current } from "../builds";
import { SourceEditor } from "../editors/SourceEditor";
import { Diagnostics } from "./Diagnostics";

export function SourcePanel() {
  const status = current.isBusy.value ? "Compiling…" : current.isCurrent.value ? "Compiled" : "Not compiled";
  const { diagnostics } = current.said.value;
  // The compiler's own errors would only come again.
  const mayPass = status === "Not compiled" && !/^E\d/.test(diagnostics[0]?.code);
  return (
    <section class="panel source" aria-label="Source">
      <header>
        <h2>Source</h2>
        <span role="status" class={status === "Not compiled" ? "failed" : "muted"}>
          {status}
        </span>
        {mayPass && <button onClick={() => current.retry()}>Try again</button>}
        <span class="leaving muted">Esc, then Tab, leaves</span>
        <span class="legend end">
          <span class="live_registers">live registers</span>{" "}
          <span class="float64_operations">float64 instructions</span>
        </span>
      </header>
      <SourceEditor />
      <Diagnostics diagnostics={diagnostics} />
    </section>
  );
}
