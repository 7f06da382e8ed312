// The kernel, its signature, the architecture and the options.

import { chosenKernel, current, info, isNested } from "../builds";
import { state, updateVersion, type Version } from "../state";

// A ticked box overrides the decorator, and an empty one leaves the choice to it.
const SWITCHES: [label: string, option: string, value: boolean | string][] = [
  ["fastmath", "fastmath", true],
  ["float32 literals", "literals", "float32"],
  ["boundscheck", "boundscheck", true],
  ["debug", "debug", true],
  ["unoptimised", "opt", false],
];

function setOption(name: string, value: Version["options"][string] | undefined): void {
  const { [name]: _, ...others } = state.value.version.options;
  updateVersion({ options: value === undefined ? others : { ...others, [name]: value } });
}

// What was typed for each kernel that is no longer the chosen one.
const typedSignatures = new Map<string | undefined, string>();

export function Controls() {
  const { version } = state.value;
  const chosen = chosenKernel(version, current.found.value);
  const compiled = current.build.value?.compiled;
  const arch = version.arch || info.value?.default_arch;
  function chooseKernel(kernel: string): void {
    typedSignatures.set(chosen?.kernel, version.signature);
    updateVersion({ kernel, signature: typedSignatures.get(kernel) ?? "" });
  }
  return (
    <section class="controls" aria-label="What to compile">
      <label>
        Kernel
        <select value={chosen?.kernel} onChange={(event) => chooseKernel(event.currentTarget.value)}>
          {current.found.value.map((each) => (
            <option value={each.kernel} disabled={isNested(each)}>
              {each.kernel}
              {isNested(each) && " (made only when its function runs)"}
            </option>
          ))}
        </select>
      </label>
      <label class="wide">
        Signature
        <input
          class="code"
          list="signatures"
          spellcheck={false}
          value={version.signature}
          placeholder={
            (current.isCurrent.value && (compiled?.launch?.ufunc ?? compiled)?.signature) ||
            "float32[::1], int64"
          }
          onInput={(event) => updateVersion({ signature: event.currentTarget.value })}
        />
      </label>
      {version.signature.trim() && chosen?.signatures.length === 1 && (
        <span class="muted">in place of the decorator's</span>
      )}
      <datalist id="signatures">
        {chosen?.signatures.map((each) => typeof each === "string" && <option value={each} />)}
      </datalist>
      <label>
        Architecture
        <select value={arch} onChange={(event) => updateVersion({ arch: event.currentTarget.value })}>
          {[...new Set([...(info.value?.architectures ?? []), arch])].map(
            (each) => each && <option value={each}>{each}</option>,
          )}
        </select>
      </label>
      <div class="options" role="group" aria-label="Options">
        {SWITCHES.map(([label, name, value]) => (
          <label>
            <input
              type="checkbox"
              checked={version.options[name] === value}
              onChange={(event) => setOption(name, event.currentTarget.checked ? value : undefined)}
            />
            {label}
          </label>
        ))}
        <label>
          max_registers
          <input
            type="number"
            min="1"
            max="255"
            value={String(version.options.max_registers ?? "")}
            onInput={({ currentTarget: { value } }) =>
              setOption("max_registers", value ? Number(value) : undefined)
            }
          />
        </label>
      </div>
    </section>
  );
}
