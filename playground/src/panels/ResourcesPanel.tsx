import type { Occupancy } from "../api";
import { current, pinned, type Build } from "../builds";
import { Plot, type Series } from "./Plot";

const percent = (fraction: number) => `${Math.round(100 * fraction)}%`;
const resource = (name: string) => (build: Build) => build.compiled.resources?.[name];

// All but the occupancy are better for being lower.
const ROWS: [title: string, read: (build: Build) => number | undefined][] = [
  ["Registers", resource("registers")],
  ["Spill stores, bytes", resource("spill_store_bytes")],
  ["Spill loads, bytes", resource("spill_load_bytes")],
  ["Stack, bytes", resource("stack_bytes")],
  ["Shared memory, bytes", resource("shared_bytes")],
  ["Constant memory, bytes", resource("constant_bytes")],
  ["SASS instructions", (build) => build.lines?.plain_build.sass_instructions],
  [
    "Occupancy, %",
    ({ measured }) => (measured?.occupancy ? Math.round(100 * measured.occupancy.fraction) : undefined),
  ],
];

function Figures({ build, other }: { build: Build; other: Build | null }) {
  return (
    <table class="figures">
      {other && (
        <thead>
          <tr>
            <td />
            <th>Pinned</th>
            <th>Now</th>
            <th>Change</th>
          </tr>
        </thead>
      )}
      <tbody>
        {ROWS.map(([title, read]) => {
          const [now, before] = [read(build), other ? read(other) : undefined];
          const change = now === undefined || before === undefined ? 0 : now - before;
          const isBetter = change < 0 !== title.startsWith("Occupancy");
          return (
            <tr>
              <th scope="row">{title}</th>
              {other && <td>{before ?? "–"}</td>}
              <td>{now ?? "–"}</td>
              {other && (
                <td class={isBetter ? "better" : "worse"}>
                  {change ? `${change > 0 ? "+" : "−"}${Math.abs(change)}` : ""}
                </td>
              )}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function explained({ block, fraction, limited_by, next_step }: Occupancy): string {
  const limit = fraction < 1 ? `, limited by ${limited_by.join(" and ").replaceAll("_", " ")}` : "";
  const step = next_step
    ? ` ${next_step.registers} registers would give ${percent(next_step.fraction)}.`
    : "";
  return `${percent(fraction)} occupancy with blocks of ${block}${limit}.${step}`;
}

function curve(build: Build | null, name: string): Series {
  return {
    class: name,
    points: build?.measured?.occupancy_by_block.map((each) => [each.block, each.fraction]) ?? [],
  };
}

export function ResourcesPanel() {
  const [build, other] = [current.build.value, pinned.build.value];
  const occupancy = build?.measured?.occupancy;
  const staleness = current.isCurrent.value ? "" : "stale";
  return (
    <section class="panel resources" aria-label="Resources">
      <header>
        <h2>Resources</h2>
        <span class={`muted ${staleness}`}>{occupancy && explained(occupancy)}</span>
      </header>
      {build && (
        <div class={`body ${staleness}`}>
          <Figures build={build} other={other} />
          <figure>
            <figcaption>Occupancy by threads in a block{other && " (pinned: dashed)"}</figcaption>
            <Plot
              label="Occupancy against block size"
              series={[curve(other, "pinned"), curve(build, "s0")]}
              xs={[0, 256, 512, 768, 1024]}
              ys={[0, 0.25, 0.5, 0.75, 1]}
              spellY={percent}
              marked={occupancy ? [occupancy.block, occupancy.fraction] : undefined}
            />
          </figure>
        </div>
      )}
    </section>
  );
}
