import { effect, signal } from "@preact/signals";
import { archOf, current } from "../builds";
import { EXAMPLES } from "../examples";
import { toFragment } from "../link";
import { notice, openExample } from "../navigation";
import { state, update } from "../state";
import { copy } from "./dialogs";

const STORED_THEME = "ptxd.theme";
const theme = signal(localStorage.getItem(STORED_THEME) ?? "auto");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem(STORED_THEME, theme.value);
});

export function TopBar() {
  const { version, pinned } = state.value;
  const names = Object.keys(EXAMPLES);
  const shown = names.find((name) => EXAMPLES[name].version.source === version.source);
  const pin = () => update({ pinned: pinned ? null : { ...version, arch: archOf(version) ?? "" } });
  const share = () => copy("Link", new URL(toFragment(state.value), location.href).href);
  return (
    <header class="top">
      <h1>
        ptxd <span class="muted">playground</span>
      </h1>
      <label>
        Example
        <select value={shown ?? ""} onChange={(event) => openExample(event.currentTarget.value)}>
          {!shown && <option value="">Your own</option>}
          {names.map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      </label>
      <span role="alert" class="failed">
        {notice.value}
      </span>
      <span class="end" />
      <button
        disabled={!pinned && !current.isCurrent.value}
        title="Compare later edits, options or architectures with this"
        onClick={pin}
      >
        {pinned ? "Unpin" : "Pin to compare"}
      </button>
      <button onClick={share}>Copy link</button>
      <select
        aria-label="Theme"
        value={theme.value}
        onChange={(event) => (theme.value = event.currentTarget.value)}
      >
        <option value="auto">System theme</option>
        <option value="light">Light</option>
        <option value="dark">Dark</option>
      </select>
      <a href="docs">API</a>
      <a href="static/LICENSES.txt">Licences</a>
    </header>
  );
}
