// The compiler's outputs, as differences from the pinned version's if there is one.

import { useMemo } from "preact/hooks";
import { current, pinned, type Build } from "../builds";
import { compileCommands } from "../commands";
import { ListingView } from "../editors/ListingView";
import { listingOf, renumbered } from "../listings";
import { state, TABS, update, type Tab } from "../state";
import { CopyButtons } from "./dialogs";
import { FlowGraphs } from "./FlowGraph";

const TITLES: Record<Tab, string> = {
  ptx: "PTX",
  sass: "SASS",
  llvm: "LLVM",
  ir: "IR",
  cfg: "Graph",
  types: "Types",
  source: "Edits",
};

function Tabs({ offered, chosen }: { offered: Tab[]; chosen: Tab }) {
  function step(event: KeyboardEvent): void {
    const at = offered.indexOf(chosen);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const tab = offered.at(to % offered.length)!;
    update({ tab });
    document.getElementById(`tab-${tab}`)!.focus();
  }
  return (
    <div role="tablist" aria-label="Output" onKeyDown={step}>
      {offered.map((tab) => (
        <button
          role="tab"
          id={`tab-${tab}`}
          aria-controls="output"
          aria-selected={tab === chosen}
          tabIndex={tab === chosen ? 0 : -1}
          onClick={() => update({ tab })}
        >
          {TITLES[tab]}
        </button>
      ))}
    </div>
  );
}

function Output({
  build,
  other,
  tab,
  isRaw,
}: {
  build: Build;
  other: Build | null;
  tab: Tab;
  isRaw: boolean;
}) {
  const listing = useMemo(() => listingOf(build, tab, isRaw), [build.compiled, build.lines, tab, isRaw]);
  const isPython = tab === "types" || tab === "source";
  const original = useMemo(() => {
    const text = other ? listingOf(other, tab, isRaw)?.text : undefined;
    return text && listing && !isPython ? renumbered(text, listing.text) : text;
  }, [other, listing]);
  if (tab === "cfg") {
    return (
      <div class="scrolled side-by-side" tabIndex={0}>
        {other && <FlowGraphs build={other} label="Pinned" />}
        <FlowGraphs build={build} label={other ? "Now" : undefined} />
      </div>
    );
  }
  if (!listing) return <p class="empty">{build.noLines ?? "Disassembling…"}</p>;
  // After an edit, the lines that the rows came from have moved.
  const shown = build.version.source === state.value.version.source ? listing : { ...listing, origins: [] };
  return (
    <ListingView key={tab} label={TITLES[tab]} listing={shown} original={original} isPython={isPython} />
  );
}

export function OutputPanel() {
  const { pinned: kept, isRaw } = state.value;
  const [build, isCurrent] = [current.build.value, current.isCurrent.value];
  const offered = TABS.filter((each) => each !== "source" || kept);
  const tab = offered.find((each) => each === state.value.tab) ?? "ptx";
  const isAssembly = tab === "ptx" || tab === "sass";
  return (
    <section class="panel output" aria-label="Compiled code">
      <header>
        <Tabs offered={offered} chosen={tab} />
        <span class="end" />
        {isAssembly && (
          <label title="Show comments, directives and addresses">
            <input type="checkbox" checked={isRaw} onChange={() => update({ isRaw: !isRaw })} />
            Raw
          </label>
        )}
        <CopyButtons
          commands={build && isCurrent ? () => compileCommands(build, tab === "source" ? "ptx" : tab) : null}
        />
      </header>
      <div
        id="output"
        role="tabpanel"
        aria-labelledby={`tab-${tab}`}
        class={`body ${isCurrent ? "" : "stale"}`}
      >
        {build ? (
          <Output build={build} other={pinned.build.value} tab={tab} isRaw={isRaw} />
        ) : (
          <p class="empty">Nothing has compiled yet.</p>
        )}
      </div>
      {kept && (
        <footer>
          {pinned.build.value || pinned.isBusy.value ? (
            <>
              <del>Pinned, for {kept.arch}</del> <ins>Now</ins> Numbers of registers and labels are not
              compared.
            </>
          ) : (
            `The pinned version does not compile: ${pinned.said.value.diagnostics[0]?.message}`
          )}
        </footer>
      )}
      {isAssembly && build?.lines?.differs_from_plain_build && (
        <footer>This is the build with line numbers, which differs slightly from the one that runs.</footer>
      )}
    </section>
  );
}
