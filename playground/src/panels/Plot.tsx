// A line plot that fills its box.

import { useEffect, useRef, useState } from "preact/hooks";

type Point = [x: number, y: number];

export interface Series {
  /** A point that is not finite leaves a gap. */
  points: Point[];
  class: string;
}

interface Props {
  label: string;
  series: Series[];
  xs: number[];
  xEnd?: number;
  ys: number[];
  spellY?: (y: number) => string;
  marked?: Point;
}

const [CHARACTER_WIDTH, RIGHT, TOP, BOTTOM] = [7, 18, 8, 20];

export function shortNumber(value: number): string {
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  return isPlain ? String(Number(value.toPrecision(6))) : Number(value.toPrecision(3)).toExponential();
}

/** Round numbers that reach from `low` to `high`. */
export function ticks(low: number, high: number): number[] {
  const span = high / 4 - low / 4 || Math.abs(high) || 1;
  const power = 10 ** Math.floor(Math.log10(span));
  const step = power * ([1, 2, 5].find((each) => each * power >= span) ?? 10);
  const first = Math.floor(low / step);
  return Array.from(
    { length: Math.max(2, Math.ceil(high / step) - first + 1) },
    (_, at) => (first + at) * step,
  );
}

/** With more digits where the short forms would be off. */
function spelt(axis: number[]): string[] {
  const slack = (axis[1] - axis[0]) / 100;
  const isShort = axis.every((each) => Math.abs(Number(shortNumber(each)) - each) <= slack);
  return axis.map((each) => (isShort ? shortNumber(each) : String(Number(each.toPrecision(15)))));
}

/** `xs` and `ys` are the ticks, and by default their ends are the axes' ends. */
export function Plot({ label, series, xs, xEnd = xs.at(-1)!, ys, spellY, marked }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [[width, height], resize] = useState([300, 150]);
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      resize([contentRect.width, contentRect.height]),
    );
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, []);
  const share = (value: number, axis: number[]) => (value - axis[0]) / (axis.at(-1)! - axis[0]) || 0;
  const labels = spellY ? ys.map(spellY) : spelt(ys);
  const left = 12 + CHARACTER_WIDTH * Math.max(...labels.map((each) => each.length));
  const x = (value: number) => left + share(value, [xs[0], xEnd]) * (width - left - RIGHT);
  const y = (value: number) => height - BOTTOM - share(value, ys) * (height - TOP - BOTTOM);
  const path = (points: Point[]) =>
    points.map(([at, value], index) => {
      if (!Number.isFinite(value)) return "";
      const place = `${x(at).toFixed(1)} ${y(value).toFixed(1)}`;
      return Number.isFinite(points[index - 1]?.[1]) ? `L${place}` : `M${place}h0`;
    });
  return (
    <div class="plot" ref={box}>
      <svg width={width} height={height} role="img" aria-label={label}>
        {ys.map((each, at) => (
          <g class="tick">
            <line x1={left} x2={width - RIGHT} y1={y(each)} y2={y(each)} />
            <text x={left - 6} y={y(each) + 4} text-anchor="end">
              {labels[at]}
            </text>
          </g>
        ))}
        {xs.map((each) => (
          <text x={x(each)} y={height - 4} text-anchor="middle">
            {shortNumber(each)}
          </text>
        ))}
        {series.map((each) => (
          <path class={`series ${each.class}`} d={path(each.points).join("")} />
        ))}
        {marked && <circle cx={x(marked[0])} cy={y(marked[1])} r="4" />}
      </svg>
    </div>
  );
}
