// The `cfg` output as a picture, with a graph for each function.

import dagre from "@dagrejs/dagre";
import { useMemo } from "preact/hooks";
import type { Build } from "../builds";
import { litLine } from "../editors/common";
import { pointedLine } from "../state";

const BLOCK = /^ {4}(block\d+) \(line (\d+)(.*)\) -> (.*)$/gm;
const [CHARACTER_WIDTH, MOST_CHARACTERS, HEIGHT] = [6.7, 34, 40];
// A graph shrinks to fit its panel, but not below this, at which it can still be read.
const SMALLEST = 0.75;
// The layout takes seconds beyond this.
const MOST_BLOCKS = 300;

function layOut(dump: string, source: string[]) {
  const graph = new dagre.graphlib.Graph<any, any, any>();
  graph.setGraph({ ranksep: 26, nodesep: 24, marginx: 8, marginy: 8 });
  const blocks = [...dump.matchAll(BLOCK)];
  for (const [, name, line, remarks, targets] of blocks) {
    const whole = [...(source[Number(line) - 1] ?? "").trim()];
    const code =
      whole.length > MOST_CHARACTERS ? `${whole.slice(0, MOST_CHARACTERS - 1).join("")}…` : whole.join("");
    const heading = `${name}, line ${line}${remarks}`;
    const width = 18 + CHARACTER_WIDTH * Math.max(code.length, heading.length);
    graph.setNode(name, {
      heading,
      code,
      line: Number(line),
      isPruned: remarks.includes("pruned"),
      width,
      height: HEIGHT,
    });
    const names = targets === "end" ? [] : targets.split(", ");
    names.forEach((target, at) => {
      const label = names.length > 1 ? { label: at ? "no" : "yes", width: 20, height: 10 } : {};
      graph.setEdge(name, target, label);
    });
  }
  if (blocks.length > MOST_BLOCKS) return null;
  dagre.layout(graph);
  return graph;
}

function Graph({ dump, source }: { dump: string; source: string }) {
  const graph = useMemo(() => layOut(dump, source.split("\n")), [dump, source]);
  const title = dump.slice(0, dump.indexOf("--\n"));
  if (!graph) return <pre>{dump}</pre>;
  const { width, height } = graph.graph();
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <svg
        viewBox={`0 0 ${width} ${height}`}
        style={{ width: `clamp(${SMALLEST * width}px, 100%, ${width}px)` }}
        role="img"
        aria-label={`Control flow of ${title}`}
      >
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto">
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {graph.edges().map((each) => {
          const { points, label, x, y } = graph.edge(each);
          return (
            <g class="edge">
              <polyline
                points={points.map((point: any) => `${point.x},${point.y}`).join(" ")}
                marker-end="url(#arrow)"
              />
              <text x={x} y={y}>
                {label}
              </text>
            </g>
          );
        })}
        {graph.nodes().map((name) => {
          const { x, y, width, heading, code, line, isPruned } = graph.node(name);
          return (
            <g
              class={`block ${line === litLine.value ? "lit" : ""} ${isPruned ? "pruned" : ""}`}
              transform={`translate(${x - width / 2} ${y - HEIGHT / 2})`}
              onMouseEnter={() => (pointedLine.value = line)}
              onMouseLeave={() => (pointedLine.value = null)}
            >
              <rect width={width} height={HEIGHT} rx="5" />
              <text class="heading" x="9" y="15">
                {heading}
              </text>
              <text x="9" y="31">
                {code}
              </text>
            </g>
          );
        })}
      </svg>
    </figure>
  );
}

export function FlowGraphs({ build, label }: { build: Build; label?: string }) {
  const dumps = build.compiled.outputs.cfg.split(/^--CFG DUMP: /m).slice(1);
  return (
    <div class="graphs">
      {label && <h3>{label}</h3>}
      {dumps.map((dump) => (
        <Graph dump={dump} source={build.version.source} />
      ))}
    </div>
  );
}
