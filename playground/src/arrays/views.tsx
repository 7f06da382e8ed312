// An array as a table, a line plot or an image. Its rows are along its last axis.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Plot, shortNumber, ticks, type Series } from "../panels/Plot";
import type { View } from "../state";
import { sizeOf, type NpyArray } from "./npy";

const [PAGE_ROWS, PAGE_COLUMNS, ROW_LENGTH] = [50, 20, 10];
const [MOST_SERIES, MOST_POINTS] = [6, 1500];
// A canvas cannot be much larger, so a larger image leaves pixels out.
const MOST_PIXELS_ALONG = 4096;
// From dark blue through orange to pale yellow, ever lighter.
const COLOURS = [
  [8, 10, 36],
  [48, 38, 120],
  [140, 56, 140],
  [224, 96, 84],
  [250, 172, 64],
  [252, 250, 200],
];

interface Props {
  name: string;
  array: NpyArray;
}

function isColoured({ shape }: NpyArray): boolean {
  return shape.length === 3 && (shape[2] === 3 || shape[2] === 4);
}

export function bestView(array: NpyArray): Exclude<View, "auto"> {
  const { shape, size } = array;
  if ((shape.length === 2 || isColoured(array)) && Math.min(shape[0], shape[1]) >= 32) return "image";
  return shape.length === 1 && size > 100 ? "plot" : "table";
}

function Start({
  label,
  count,
  page,
  value,
  set,
}: {
  label: string;
  count: number;
  page: number;
  value: number;
  set: (at: number) => void;
}) {
  if (count <= page) return null;
  const clamped = (given: number) => Math.max(0, Math.min(Math.floor(given) || 0, count - 1));
  return (
    <label>
      {label}
      <input
        type="number"
        min="0"
        max={count - 1}
        value={value}
        onInput={(event) => set(clamped(event.currentTarget.valueAsNumber))}
      />
    </label>
  );
}

function Table({ name, array }: Props) {
  const { shape, size } = array;
  const isFlat = shape.length < 2;
  const width = isFlat ? Math.min(size, ROW_LENGTH) : shape.at(-1)!;
  const height = Math.ceil(size / width);
  const [[top, left], moveTo] = useState([0, 0]);
  const span = (first: number, count: number, page: number) =>
    Array.from({ length: Math.min(page, count - first) }, (_, at) => first + at);
  const indicesOf = (row: number) =>
    shape.slice(0, -1).map((extent, axis) => Math.floor(row / sizeOf(shape.slice(axis + 1, -1))) % extent);
  const columns = span(left, width, PAGE_COLUMNS);
  return (
    <>
      <div class="paging">
        <Start
          label="First row"
          count={height}
          page={PAGE_ROWS}
          value={top}
          set={(at) => moveTo([at, left])}
        />
        <Start
          label="First column"
          count={width}
          page={PAGE_COLUMNS}
          value={left}
          set={(at) => moveTo([top, at])}
        />
      </div>
      <div class="scrolled" tabIndex={0}>
        <table class="elements" aria-label={name}>
          <thead>
            <tr>
              <td />
              {columns.map((column) => (
                <th>{isFlat ? `+${column}` : column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {span(top, height, PAGE_ROWS).map((row) => (
              <tr>
                <th scope="row">{isFlat ? row * width : indicesOf(row).join(", ")}</th>
                {columns.map(
                  (column) => row * width + column < size && <td>{array.text(row * width + column)}</td>,
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

/** Of many points it keeps each stretch's lowest and highest, so that no peak is lost. */
function outline(array: NpyArray, first: number, length: number, stride: number): Series["points"] {
  const stretch = Math.ceil(length / MOST_POINTS);
  const points: Series["points"] = [];
  for (let start = 0; start < length; start += stretch) {
    let [low, high] = [Infinity, -Infinity];
    for (let at = start; at < Math.min(start + stretch, length); at++) {
      const value = array.number(first + at * stride);
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
    points.push([start, low], [start, high]);
  }
  return points;
}

function Lines({ name, array }: Props) {
  const { shape } = array;
  const isByColumn = shape.length === 2 && shape[1] <= MOST_SERIES && shape[0] > MOST_SERIES;
  const length = shape.at(isByColumn ? 0 : -1) ?? 1;
  const rows = array.size / length;
  const series = useMemo(
    () =>
      Array.from({ length: Math.min(rows, MOST_SERIES) }, (_, row) => ({
        class: `s${row}`,
        points: isByColumn ? outline(array, row, length, rows) : outline(array, row * length, length, 1),
      })),
    [array],
  );
  const values = series.flatMap((each) => each.points.map(([, value]) => value)).filter(Number.isFinite);
  const end = Math.max(length, 4);
  const ys = values.length ? ticks(Math.min(...values), Math.max(...values)) : [0, 1];
  return (
    <>
      <Plot
        label={`Plot of ${name}`}
        series={series}
        xs={ticks(0, end).filter((each) => each <= end)}
        xEnd={end}
        ys={ys}
      />
      {isByColumn && <p class="muted">A line for each column.</p>}
      {rows > MOST_SERIES && (
        <p class="muted">
          The first {MOST_SERIES} of {rows} rows.
        </p>
      )}
    </>
  );
}

function colourOf(share: number): number[] {
  if (!Number.isFinite(share)) return [0, 0, 0, 0];
  const place = share * (COLOURS.length - 1);
  const below = Math.min(Math.floor(place), COLOURS.length - 2);
  return [...COLOURS[below].map((each, at) => each + (COLOURS[below + 1][at] - each) * (place - below)), 255];
}

function channelRange(array: NpyArray): [number, number] {
  const [low, high] = array.range();
  return [Math.min(low, 0), Math.max(high, array.dtype!.includes("int") ? 255 : 1)];
}

/** What a plot or an image does not show by itself. */
function Omissions({ array }: Props) {
  const count = useMemo(() => array.countNotFinite(), [array]);
  const [some, all] = [count, array.size].map((each) => each.toLocaleString("en"));
  return (
    <>
      {array.dtype!.startsWith("complex") && <p class="muted">These are the magnitudes.</p>}
      {count > 0 && (
        <p class="failed">
          {some} of {all} values are nan or inf, and are left out.
        </p>
      )}
    </>
  );
}

function Picture({ name, array }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const channels = isColoured(array) ? array.shape[2] : 1;
  const width = array.shape.at(channels > 1 ? 1 : -1) ?? 1;
  const height = array.size / channels / width;
  const step = Math.ceil(Math.max(width, height) / MOST_PIXELS_ALONG);
  const [low, high] = useMemo(() => (channels > 1 ? channelRange(array) : array.range()), [array]);
  useEffect(() => {
    const pixels = new ImageData(Math.ceil(width / step), Math.ceil(height / step));
    const shareAt = (at: number) => (array.number(at) / 2 - low / 2) / (high / 2 - low / 2 || 1);
    for (let at = 0; at < pixels.width * pixels.height; at++) {
      const first = (Math.floor(at / pixels.width) * width + (at % pixels.width)) * step * channels;
      const channel = (which: number) => (which < channels ? 255 * shareAt(first + which) : 255);
      pixels.data.set(channels > 1 ? [0, 1, 2, 3].map(channel) : colourOf(shareAt(first)), 4 * at);
    }
    Object.assign(canvas.current!, { width: pixels.width, height: pixels.height });
    canvas.current!.getContext("2d")!.putImageData(pixels, 0, 0);
  }, [array]);
  return (
    <>
      <div class="picture">
        <canvas ref={canvas} class={width < 200 ? "coarse" : ""} role="img" aria-label={`Image of ${name}`} />
      </div>
      {channels > 1 ? (
        <p class="muted">
          As colours, each from {shortNumber(low)} to {shortNumber(high)}.
        </p>
      ) : (
        <p class="scale muted">
          {shortNumber(low)} <span /> {shortNumber(high)}
        </p>
      )}
    </>
  );
}

export function ArrayView({ view, ...props }: Props & { view: Exclude<View, "auto"> }) {
  if (!props.array.dtype)
    return <p class="empty">Only arrays of numbers are shown here. Download this one.</p>;
  if (!props.array.size) return <p class="empty">It has no elements.</p>;
  const Shown = { table: Table, plot: Lines, image: Picture }[view];
  return (
    <>
      <Shown key={props.array.shape.join()} {...props} />
      {view !== "table" && <Omissions {...props} />}
    </>
  );
}
